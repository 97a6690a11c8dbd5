"""Which generator builds a page, where that decides how its headings get their ids."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from t2t_keras.formats.markdown.state import State

_CONFIGS = {
    "hugo": ("hugo.toml", "hugo.yaml", "hugo.yml", "hugo.json", "config.toml", "config/_default"),
    "docusaurus": ("docusaurus.config.js", "docusaurus.config.ts", "docusaurus.config.mjs"),
    "mkdocs": ("mkdocs.yml", "mkdocs.yaml"),
    "myst": ("conf.py", "myst.yml", "_toc.yml"),
}
# A code span is matched too, as a page about a generator need not be built by it.
_SIGN = re.compile(r"(?P<hugo>\{\{[<%])|(?P<myst>\{[\w:-]+\}`(?=\w))|`+[^`]*`+")


def site_of(state: State) -> str:
    """By a configuration above the page, or else by the page's syntax. "" if it is not known."""
    for site, config in _configs_above(state.source.file.path):
        return _docusaurus(config, state.is_mdx) if site == "docusaurus" else site
    texts = (block.text for block in state.blocks if block.kind != "code" and "{" in block.text)
    signs = {sign.lastgroup for text in texts for sign in _SIGN.finditer(text) if sign.lastgroup}
    return min(state.dialects | signs, default="")


def _configs_above(page: Path) -> Iterator[tuple[str, Path]]:
    """The nearest first, up to the root of the repository."""
    if not os.path.isfile(page):
        return
    page = Path(os.path.abspath(page))
    for below, folder in itertools.pairwise([page, *page.parents]):
        # A README beside a site's configuration is no page of it.
        is_page = {"hugo": below.name.startswith("content"), "docusaurus": below != page}
        for site, names in _CONFIGS.items():
            configs = (folder / name for name in names if is_page.get(site, True))
            yield from ((site, config) for config in configs if os.path.exists(config))
        if os.path.exists(folder / ".git"):
            return


def _docusaurus(config: Path, is_mdx: bool) -> str:
    """A strict site does not compile a {#id}, and only from 3.10 on has it another way."""
    package = config.with_name("package.json")
    settings = "".join(x.read_text(errors="replace") for x in (config, package) if x.is_file())
    if not re.search(r"\b(?:mdx1Compat|v4)\b", settings):
        return "docusaurus"
    version = re.search(r'"@docusaurus/core":\s*"\D*(\d+)\.(\d+)', settings)
    reads_comments = version and (int(version[1]), int(version[2])) >= (3, 10)
    return "strict docusaurus" if reads_comments and is_mdx else ""
