"""Links in the README and the manual lead to a file and a heading, and reach every page."""

import re

import pytest
from pages import PAGES, ROOT, text_of

FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)


def prose_of(page):
    return FENCED.sub("", text_of(page))


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links_of(page):
    for target in re.findall(r"\]\((.*?)\)", re.sub(r"`[^`]*`", "", prose_of(page))):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path if path else page).resolve(), anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_links_resolve(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links_of(page)
        if not path.exists() or (anchor and anchors_of(path).count(anchor) != 1)
    ]
    assert not broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_scripts_that_a_page_names_exist(page):
    scripts = re.findall(r"(?<![\w/])(?:bench|examples)/[\w/]+\.py", text_of(page))
    assert [script for script in scripts if not (ROOT / script).exists()] == []


def test_the_pages_that_the_source_names_exist():
    sources = [
        path
        for folder in ("bench", "cpp", "examples", "pyinterp", "tests")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".pyx", ".pxi", ".cpp", ".hpp")
    ]
    named = {name for path in sources for name in re.findall(r"[\w-]+\.md\b", text_of(path))}
    assert "usage.md" in named
    assert named - {page.name for page in PAGES} == set()


def test_every_page_can_be_reached_from_the_readme():
    reached = [(ROOT / "README.md").resolve()]
    for page in reached:
        reached += {path for path, _ in links_of(page) if path.suffix == ".md"} - set(reached)
    assert set(reached) >= {page.resolve() for page in PAGES}
