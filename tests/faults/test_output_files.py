"""A command that is killed, or that runs out of disk, leaves an earlier result whole."""

import subprocess
import sys
import time

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
LINES = [("matrix", "-o", "out.npy"), ("nearest", "-k", "2000", "-o", "out.csv")]


def start(line, folder, **options):
    np.save(folder / "rows.npy", np.random.default_rng(0).random((15_000, 3)))
    (folder / line[-1]).write_text("earlier")
    command = [sys.executable, "-m", "nearkin", *line, "rows.npy"]
    return subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("line", LINES, ids=lambda line: line[0])
def test_a_kill(tmp_path, line):
    with start(line, tmp_path) as process:
        while process.poll() is None and not any(path.stat().st_size for path in tmp_path.glob(".out*")):
            time.sleep(0.002)
        process.kill()
    assert process.returncode == -9
    assert (tmp_path / line[-1]).read_text() == "earlier"
    for unfinished in tmp_path.glob(".out*"):
        unfinished.unlink()


@pytest.mark.parametrize("line", LINES, ids=lambda line: line[0])
def test_a_disk_that_fills(tmp_path, line):
    import resource

    # A cap on file size fails a write midway, as a full disk does.
    cap = resource.RLIMIT_FSIZE, (10**6, 10**6)
    with start(line, tmp_path, preexec_fn=lambda: resource.setrlimit(*cap)) as process:
        message = process.stderr.read()
    assert process.returncode == 2
    assert message.startswith(f"error: cannot write {line[-1]}")
    assert (tmp_path / line[-1]).read_text() == "earlier"
    assert not list(tmp_path.glob(".out*"))
