"""The docs cover what there is, and their examples run."""

import re
from pathlib import Path

import pytest

from app.definition.options import PoolOptions
from app.settings import Settings
from tests.support.programs import ALL_SPAM, labels_from

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text()
PAGES = sorted(ROOT.glob("docs/*.md"))
DOCS = "".join(page.read_text() for page in PAGES)
REST = (ROOT / "docs" / "api.md").read_text()


def test_every_setting_and_pool_option_is_documented():
    assert [name for name in Settings.model_fields if name.upper() not in DOCS] == []
    assert [name for name in PoolOptions.model_fields if f"`{name}`" not in REST] == []


def test_every_route_is_documented(service):
    routes = [
        f"{method.upper()} {re.sub(r'[a-z]+_id', 'id', path.removeprefix('/api/v1'))}"
        for path, methods in service.app.openapi()["paths"].items()
        for method in methods
    ]
    assert [route for route in routes if f"`{route}`" not in REST] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page_and_every_link_leads_somewhere():
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in README] == []
    for page in (ROOT / "README.md", *PAGES):
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {name}#{anchor}"


@pytest.mark.slow
@pytest.mark.parametrize("language", [pytest.param("sh", marks=pytest.mark.thorough), "python"])
def test_the_api_page_s_programs_label_a_file(example_server, tmp_path, language):
    examples = re.findall(rf"```{language}\n(.*?)```", REST, re.DOTALL)
    (example,) = [text for text in examples if "/api/v1" in text]
    assert labels_from(example, language, example_server, tmp_path) == ALL_SPAM
