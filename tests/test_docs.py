import functools
import importlib
import itertools
import json
import re
import runpy
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from t2t_keras.cli import flags
from t2t_keras.cli.main import COMMANDS
from tests.manual import files_of_checkout
from tests.tiny import ROOT

FILES = files_of_checkout()
PAGES = [path for path in FILES if path.suffix in (".md", ".ipynb")]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def command_flags(command):
    return importlib.import_module(f"t2t_keras.cli.{command}").FLAGS


def markdown_of(page):
    text = page.read_text(encoding="utf-8")
    if page.suffix != ".ipynb":
        return text
    cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "markdown"]
    return "\n\n".join("".join(cell["source"]) for cell in cells)


@functools.cache
def anchors(page):
    """As GitHub makes them: from a heading's words, with a number if it comes again."""
    found = set()
    for token, inline in itertools.pairwise(MarkdownIt().parse(markdown_of(page))):
        if token.type == "heading_open":
            words = "".join(child.content for child in inline.children)
            name = re.sub(r"[^\w -]", "", words).lower().replace(" ", "-")
            names = (f"{name}-{n}" if n else name for n in itertools.count())
            found.add(next(each for each in names if each not in found))
    return found


def links(page):
    """Also of pictures. Those that leave the repository are not followed."""
    tokens = MarkdownIt().enable("table").parse(markdown_of(page))
    children = [child for token in tokens for child in token.children or ()]
    addresses = [child.attrs.get("href") or child.attrs.get("src") for child in children]
    return [unquote(each) for each in addresses if each and not urlsplit(each).scheme]


def is_dead(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / (name or page.name)
    return not target.exists() or bool(anchor and anchor not in anchors(target))


def test_the_page_of_options_is_what_its_script_writes():
    script = runpy.run_path(str(ROOT / "bin" / "flags_page.py"))
    page = script["PAGE"].read_text(encoding="utf-8")
    assert page == script["page"](), "Run `python bin/flags_page.py`."
    for command in COMMANDS:
        for fields in command_flags(command).values():
            assert all(f"| `{flag}` | " in page for flag, _ in map(flags.describe, fields))


@each_page
def test_no_link_is_dead(page):
    assert [link for link in links(page) if is_dead(link, page)] == []


def test_pages_that_source_flagfiles_and_messages_name_exist():
    # In tests and pages, such a name may be that of a user's file.
    sources = [path for path in FILES if path not in PAGES and ROOT / "tests" not in path.parents]
    named = [
        (str(path.relative_to(ROOT)), link.decode())
        for path in sources
        for link in re.findall(rb"\bdocs/[\w-]+\.(?:md|ipynb)(?:#[\w-]+)?", path.read_bytes())
    ]
    assert named
    assert [(path, link) for path, link in named if is_dead(link, ROOT / "README.md")] == []


@each_page
def test_commands_have_the_options_that_pages_give_them(page):
    text = markdown_of(page).replace("\\\n", " ")
    text = re.sub(r"python bin/(\w+)\.py", r"t2t-keras \1", text)
    for command, rest in re.findall(r"t2t-keras ([a-z]+) (--[^`|\n]*)", text):
        known = {field.name for fields in command_flags(command).values() for field in fields}
        used = {name.removeprefix("no") for name in re.findall(r" --(\w+)", f" {rest}")}
        assert used <= {name.removeprefix("no") for name in known} | {"flagfile", "help"}
