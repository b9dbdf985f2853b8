"""Runs the README's and the manual's examples, each page in a folder with the example files.

The language of a fence decides what happens to it:

``sh``
    Each ``curvewright`` or ``./run`` command other than one for the window is run, and must exit
    with 0, or with N after ``# exits N``. For any other, the repository's files that it names
    must exist.
``python``
    The page's blocks run as one script, after its commands.
``output``
    Each line must have been printed by the page's commands or script. ``…`` stands for anything.
``csv NAME``
    It is saved under that name before anything runs.
``text`` and ``toml``
    It is only shown.
"""

import glob
import inspect
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest

import curvewright
from curvewright.__main__ import main
from curvewright.gui.manual import manual_pages
from curvewright.resources import resource

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
FENCE = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
COMMANDS = ("fit", "batch", "export", "simulate")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    """Each has what follows the language in its fence, and its text."""
    found = ((info.partition(" "), text) for info, text in FENCE.findall(text_of(page)))
    return [(rest, text) for (kind, _, rest), text in found if kind == language]


def commands_of(page):
    for _, text in blocks(page, "sh"):
        for line in text.replace("\\\n", " ").splitlines():
            words = shlex.split(line, comments=True)
            if words[:1] in (["curvewright"], ["./run"]) and words[1:2] in ([c] for c in COMMANDS):
                status = re.search(r"# exits (\d)", line)
                yield words[1:], int(status[1]) if status else 0


def run_command(words, capsys):
    """As a shell would, with wildcards and ``> FILE``. Returns the status and what was printed."""
    words, target = (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)
    words = [match for word in words for match in sorted(glob.glob(word)) or [word]]  # noqa: PTH207
    try:
        status = main(words)
    except SystemExit as stop:
        status = stop.code
    printed = capsys.readouterr()
    if target:
        Path(target).write_text(printed.out, encoding="utf-8")
    return status, printed.out + printed.err


def run_script(code):
    Path("page.py").write_text(code, encoding="utf-8")
    command = [sys.executable, "-W", "error", "page.py"]
    environment = os.environ | {"PYTHONUTF8": "1"}
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", env=environment, timeout=300, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@each_page
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    assert {info.partition(" ")[0] for info, _ in FENCE.findall(text_of(page))} <= {
        *("sh", "python", "output", "csv", "text", "toml")
    }, "every fence names one of the languages above"
    shutil.copytree(resource("examples"), tmp_path, dirs_exist_ok=True)
    for folder in ("resources/curvewright_resources/examples", "tests/project/fixtures"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    for name, text in blocks(page, "csv"):
        Path(name or "table.csv").write_text(text, encoding="utf-8")
    printed = ""
    for words, expected in commands_of(page):
        status, output = run_command(words, capsys)
        assert status == expected, f"{shlex.join(words)}\n{output}"
        printed += output
    if code := "\n".join(text for _, text in blocks(page, "python")):
        printed += run_script(code)
    for _, text in blocks(page, "output"):
        for line in text.splitlines():
            pattern = ".*".join(map(re.escape, line.strip().split("…")))
            assert re.search(pattern, printed), f"{line!r} is not in:\n{printed}"


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", text_of(page)), re.MULTILINE)
    return set(manual_pages.anchors(headings))


@each_page
def test_links_and_images_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", text_of(page)))
    broken = []
    for link in re.findall(r"\]\(([^)\s]+)\)", prose):
        if link.startswith("https://"):
            continue
        name, _, anchor = unquote(link).partition("#")
        target = (page.parent / name).resolve() if name else page
        # Only docs/ is shipped, so the manual can lead nowhere else.
        shipped = page.parent != DOCS or (target.is_file() and DOCS in target.parents)
        if not (target.exists() and shipped) or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert not broken


@each_page
def test_the_repository_has_the_files_that_a_page_names(page):
    named = re.findall(r"(?<![\w/.])((?:tests|packaging|src|resources)/[\w./-]*\w)", text_of(page))
    assert not [name for name in named if not (ROOT / name).exists()]


def test_the_index_lists_every_page():
    listed = [page for pages in manual_pages.contents().values() for page in pages]
    assert sorted([*listed, "index.md"]) == sorted(page.name for page in DOCS.glob("*.md"))


def test_every_image_is_shown():
    shown = " ".join(map(text_of, PAGES))
    assert not [each.name for each in (DOCS / "images").iterdir() if each.name not in shown]


def test_the_catalogue_page_is_current(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    import catalogue_page

    assert text_of(catalogue_page.PAGE) == catalogue_page.page(), catalogue_page.__doc__


def test_the_model_that_the_architecture_page_adds_is_found_unaided():
    ((_, text),) = blocks(DOCS / "architecture.md", "toml")
    (entry,) = tomllib.loads(text).values()
    truth = {name: value for name, (value, _) in entry["parameters"].items()}
    x = np.linspace(*entry["x"], 100)
    y = curvewright.simulate(entry["formula"], x, truth, 0.01).y
    assert curvewright.fit(entry["formula"], x, y, 0.01).values == pytest.approx(truth, rel=0.03)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_command_line_page_has_every_option(command, capsys):
    _, usage = run_command([command, "--help"], capsys)
    options = set(re.findall(r"^  (--[a-z][\w-]*)", usage, re.MULTILINE))
    assert len(options) > 3
    assert options <= set(re.findall(r"--[a-z][\w-]*", text_of(DOCS / "command-line.md")))


def test_the_python_page_has_every_public_name():
    words = set(re.findall(r"\w+", text_of(DOCS / "python.md")))
    public = [getattr(curvewright, name) for name in curvewright.__all__]
    arguments = {
        name
        for each in public
        if inspect.isfunction(each)
        for name in inspect.signature(each).parameters
    }
    methods = {name for name in vars(curvewright.Fit) if not name.startswith("_")} - {"of"}
    assert not {*curvewright.__all__, *arguments, *methods} - words
