import subprocess
import sys
import textwrap

import pytest


@pytest.fixture(scope="session")
def python():
    """Runs code in a process of its own, which must succeed, and returns what it printed."""
    if sys.platform == "win32":
        pytest.skip("needs POSIX signals, limits and fork")

    def run(code, *arguments, launcher=(), **options):
        command = [*launcher, sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
