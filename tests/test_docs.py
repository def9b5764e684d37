"""The manual's own pages."""

import re

import pytest
from markdown_it import MarkdownIt

from snippets import ROOT, run_page
from tirefmu.export.reference import markdown_page
from tirefmu.slaves.catalog import MODELS


@pytest.mark.parametrize("name", MODELS)
def test_reference_pages_are_up_to_date(name):
    page = (ROOT / "docs" / "reference" / f"{name}.md").read_text(encoding="utf-8")
    assert page == markdown_page(MODELS[name]), "run python docs/generate.py"


def local_links(page):
    inline = (child for token in MarkdownIt().parse(page.read_text("utf-8")) for child in token.children or ())
    targets = (child.attrGet("href") or child.attrGet("src") or "" for child in inline)
    return [target.partition("#")[0] for target in targets if target and not target.startswith(("http", "#"))]


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    links = {page: {(page.parent / link).resolve() for link in local_links(page)} for page in pages}
    assert [(page.name, target) for page in pages for target in links[page] if not target.exists()] == []
    assert set(pages[1:]) <= links[pages[0]]


def test_the_anti_lock_example_shortens_the_stop(tmp_path):
    printed = run_page("docs/cosimulate.md", tmp_path).printed
    locked, anti_lock = (int(re.search(rf"{name}: (\d+) m", printed)[1]) for name in ("locked", "anti_lock"))
    shortest = (100 / 3.6) ** 2 / (2 * 0.7 * 1.1 * 9.81)
    assert 0.95 * shortest < anti_lock < 1.1 * shortest < locked
