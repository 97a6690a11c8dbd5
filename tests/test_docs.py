import importlib
import re

import pytest

from t2t_keras.cli import flags
from t2t_keras.cli.main import COMMANDS
from tests.tiny import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def command_flags(command):
    return importlib.import_module(f"t2t_keras.cli.{command}").FLAGS


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_flags_page_has_each_flag_with_its_default_and_help(command):
    page = (ROOT / "docs" / "flags.md").read_text(encoding="utf-8")
    for fields in command_flags(command).values():
        for flag, text in map(flags.describe, fields):
            assert f"| `{flag}` | {text} |" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_commands_name_what_exists(page):
    text = page.read_text(encoding="utf-8")
    prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / (name or page.name)
        assert target.exists() and (not anchor or anchor in anchors(target))
    for command, rest in re.findall(r"t2t-keras ([a-z]+) (--[^`|\n]*)", text.replace("\\\n", " ")):
        known = {field.name for fields in command_flags(command).values() for field in fields}
        used = {name.removeprefix("no") for name in re.findall(r" --(\w+)", f" {rest}")}
        assert used <= {name.removeprefix("no") for name in known} | {"flagfile", "help"}
