"""The manual's examples run, and its links and generated page are current."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import nearkin as nk

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
@pytest.mark.filterwarnings("ignore::nearkin.Notice")
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in re.findall(
        r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    ):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif page.name == "getting-started.md":  # other pages name files that the reader would have
            for command in code.splitlines():
                subprocess.run([sys.executable, "-m", *shlex.split(command)], check=True)


@each_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_page_of_measures_is_current():
    writer = runpy.run_path(ROOT / "docs" / "write_measures.py")
    assert writer["PAGE"].read_text("utf-8") == writer["text"](), "run python docs/write_measures.py"


def test_every_public_name_is_listed():
    listed = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in nk.__all__ if name not in listed or not getattr(nk, name).__doc__] == []
