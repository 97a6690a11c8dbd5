"""The README and the tutorials work as they stand. `manual.py` says how their blocks are run."""

import re

import pytest

from tests import manual
from tests.manual import README
from tests.tiny import ROOT

TUTORIALS = [ROOT / "docs" / f"{name}.md" for name in ("sync", "tuning", "varying", "python")]
# A block in any other language, such as `bash`, would be skipped with nobody knowing.
NOT_PROGRAMS = {"text", "ini", "json", "yaml", "toml", "po", "csv", "xml"}


@pytest.mark.parametrize("page", [README, *TUTORIALS], ids=lambda page: page.name)
def test_no_block_is_skipped_without_a_reason(page):
    blocks = manual.blocks_of(page)
    for block in blocks:
        assert block.language in {*manual.INTERPRETERS, *NOT_PROGRAMS}, block.place
        assert bool(block.reason_not_to_run) == ("not run" in block.comment), block.place
    assert len(manual.runnable(page)) > sum(bool(block.reason_not_to_run) for block in blocks)


@pytest.mark.parametrize(
    "language, code", [("sh", "false | cat\ntrue"), ("python", "assert shared == 2")]
)
def test_a_block_that_fails_is_named(tmp_path, language, code):
    page = tmp_path / "page.md"
    page.write_text(
        "<!-- not run: it needs a GPU -->\n```sh\nfalse\n```\n"
        "```python\nshared = 1\n```\n```python\nassert shared == 1\n```\n"
        f"```{language}\n{code}\n```\n"
    )
    with pytest.raises(AssertionError, match="page.md, line 11 failed"):
        manual.run_blocks(manual.runnable(page), tmp_path)


@pytest.mark.slow
def test_the_readme_runs_in_a_fresh_checkout(tmp_path):
    manual.copy_from_checkout(tmp_path)
    manual.make_venv_with_our_dependencies(tmp_path / ".venv")
    output = manual.run_blocks(manual.runnable(README), tmp_path, tmp_path / ".venv")
    assert float(re.search(r"Test BLEU ([\d.]+)", output)[1]) >= 90  # The quickstart's.
    assert "Natürlich haben die Lehrer dreiundzwanzig Kühe gefüttert." in output
    assert "Ihr Warenkorb ist voll." in output
    assert '"translation": "Mein Bruder hat ein großes Haus."' in output


@pytest.mark.slow
@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial_runs(page, tmp_path):
    manual.copy_from_checkout(tmp_path, "configs", "examples", "saved_models")
    manual.run_blocks(manual.runnable(page), tmp_path)
