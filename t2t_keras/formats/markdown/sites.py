"""Which generator builds a page, where that decides how its headings get their ids."""

import os
import re
from pathlib import Path

from t2t_keras.formats.markdown.state import State

_CONFIGS = {
    "hugo": ("hugo.toml", "hugo.yaml", "hugo.yml", "hugo.json", "config.toml", "config/_default"),
    "mkdocs": ("mkdocs.yml", "mkdocs.yaml"),
    "myst": ("conf.py", "myst.yml", "_toc.yml"),
}
# A code span is matched too, as a page about a generator need not be built by it.
_SIGN = re.compile(r"(?P<hugo>\{\{[<%])|(?P<myst>\{[\w:-]+\}`(?=\w))|`+[^`]*`+")


def site_of(state: State) -> str:
    """hugo, mkdocs or myst, by a configuration above the page or by its syntax. Else ""."""
    texts = (block.text for block in state.blocks if block.kind != "code" and "{" in block.text)
    signs = {sign.lastgroup for text in texts for sign in _SIGN.finditer(text) if sign.lastgroup}
    return _configured(state.source.file.path) or min(state.dialects | signs, default="")


def _configured(page: Path) -> str:
    below = Path(os.path.abspath(page))
    for folder in below.parents if os.path.isfile(page) else ():
        for site, names in _CONFIGS.items():
            # A README beside Hugo's configuration is no page of its site.
            is_page = site != "hugo" or below.name.startswith("content")
            if is_page and any(os.path.exists(folder / name) for name in names):
                return site
        if os.path.exists(folder / ".git"):
            break
        below = folder
    return ""
