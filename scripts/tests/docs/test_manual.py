"""The manual's links lead somewhere, and its walk through the sources shows them as they are."""

import re
import shlex

import pytest
from support import vexsaber

from vexsaber.support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WALK = (ROOT / "docs" / "walkthrough.md").read_text()
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
QUOTATION = re.compile(r"^```\w+\n(?:#|//) from (\S+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r"\]\(([^)\s]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert [page.name for page in others if f"(docs/{page.name}" not in readme.read_text()] == []


def test_the_walk_quotes_the_sources():
    quotations = QUOTATION.findall(WALK)
    assert quotations
    assert [name for name, text in quotations if text not in (ROOT / name).read_text()] == []


def test_the_walk_shows_what_its_command_draws():
    (_, command), (_, drawing) = BLOCK.findall(WALK)[-2:]
    printed = vexsaber(*shlex.split(command)[1:], cwd=ROOT).splitlines()
    assert [line for line in drawing.splitlines() if line not in printed] == []
