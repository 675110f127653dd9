"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import re
from inspect import signature
from pathlib import Path

import pytest

import unobserved
from unobserved.cli import build_app
from unobserved.prepare.options import OPTION_NAMES

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def read(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    """Each Python block, padded so that a traceback gives its line in the page."""
    text = read(page)
    return [
        "\n" * text.count("\n", 0, block.start(2)) + block[2] for block in BLOCK.finditer(text) if block[1] == "python"
    ]


def links(page):
    targets = re.findall(r'(?:\]\(|src=")([^)"\s]+)', re.sub(r"`[^`\n]*`", "", BLOCK.sub("", read(page))))
    return [target for target in targets if "://" not in target]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for example in examples(page):
        exec(compile(example, page, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert [link for link in links(page) if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links(PAGES[0]))


def test_the_reference_names_every_call_keyword_and_command():
    keywords = {*OPTION_NAMES, *signature(unobserved.discover).parameters} - {"table", "options"}
    commands = [f"unobserved {command.callback.__name__}" for command in build_app().registered_commands]
    text = read(ROOT / "docs" / "reference.md")
    assert [name for name in (*unobserved.__all__, *keywords, *commands) if not re.search(rf"`{name}\b", text)] == []
