import io
import shutil
from dataclasses import dataclass
from importlib.resources import files

import polars as pl
import pytest

from nearkin.cli import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status == 0, self.err
        return pl.read_csv(io.StringIO(self.out), infer_schema_length=None)


@pytest.fixture
def nearkin(capsys, monkeypatch, tmp_path):
    """Runs a command in a folder that holds penguins.csv: into a pipe or, given a `width`, a terminal."""
    shutil.copy(files("nearkin.files") / "data" / "penguins.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(line, *more, width=None):
        monkeypatch.setenv("COLUMNS", str(width or 80))
        monkeypatch.setattr("nearkin.cli.output.is_terminal", lambda: width is not None)
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *more])
        return Run(stop.value.code, *capsys.readouterr())

    return run
