"""Paths with {lang}, * and **."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from t2t_keras.sync.spelling import spellings

LANG = "{lang}"
_WILDCARD = re.compile(r"((?:^|(?<=/))\*\*/|\*\*|\*|\{lang\})")
_MATCHES = {"**/": r"((?:[^/]+/)*)", "**": "(.*)", "*": "([^/]*)", LANG: r"(?P<lang>[\w@+-]+)"}
_OTHER_PEOPLES = ("node_modules", "site-packages", "__pycache__")


class Match(NamedTuple):
    path: str
    stars: tuple[str, ...]  # What each * and ** stands for.
    lang: str


class Pattern:
    def __init__(self, text: str) -> None:
        self.text, self._pieces = text, _WILDCARD.split(text)
        self.stars = [each for each in self._pieces[1::2] if each != LANG]
        parts = [_MATCHES.get(piece) or re.escape(piece) for piece in self._pieces]
        head, first, rest = "".join(parts).partition(_MATCHES[LANG])
        self._regex = re.compile(head + first + rest.replace(_MATCHES[LANG], "(?P=lang)"))

    def match(self, path: str) -> Match | None:
        if not (found := self._regex.fullmatch(path)):
            return None
        of_lang = self._regex.groupindex.get("lang")
        stars = (each for number, each in enumerate(found.groups(), 1) if number != of_lang)
        return Match(path, tuple(stars), found.groupdict().get("lang", ""))

    def path(self, stars: Iterable[str], language: str) -> str:
        """In the spelling of a file or a folder that exists, or else in the ecosystem's."""
        values = iter(stars)
        pieces = [next(values) if piece in self.stars else piece for piece in self._pieces]
        text = "".join(pieces)
        if LANG not in text:
            return text
        folder = re.match(r".*?\{lang\}[^/]*", text)
        names = spellings(language, text)
        for part in (text, folder[0] if folder else text):
            for name in names:
                if os.path.lexists(part.replace(LANG, name)):
                    return text.replace(LANG, name)
        return text.replace(LANG, names[0])

    def matches(self) -> list[Match]:
        """Wildcards pass over hidden folders, installed packages and all that git ignores."""
        if len(self._pieces) == 1:
            return [Match(self.text, (), "")] if os.path.isfile(self.text) else []
        start = os.path.dirname(self._pieces[0])
        depth = None if "**" in self.text else self.text.count("/")
        found = list(filter(None, map(self.match, files_under(start, depth))))
        ignored = ignored_by_git(each.path for each in found) if self.stars else set()
        return [each for each in found if each.path not in ignored] or found


def relative(text: str) -> str:
    """As the lock and the jobs spell a path."""
    return Path(os.path.relpath(os.path.expanduser(text))).as_posix()


def files_under(start: str, depth: int | None = None) -> Iterator[str]:
    """In order, with slashes, and with no more than `depth` of them."""
    for folder, subfolders, names in os.walk(start or "."):
        subfolders[:] = sorted(x for x in subfolders if x[0] != "." and x not in _OTHER_PEOPLES)
        prefix = f"{Path(folder).as_posix()}/".removeprefix("./")
        if depth is not None and prefix.count("/") >= depth:
            subfolders.clear()
        yield from (prefix + name for name in sorted(names) if name[0] != ".")


def ignored_by_git(paths: Iterable[str]) -> set[str]:
    listed = os.fsencode("\0".join(paths))
    if not listed or not shutil.which("git"):
        return set()
    command = ["git", "check-ignore", "--stdin", "-z"]
    done = subprocess.run(command, input=listed, capture_output=True, check=False)
    return set(os.fsdecode(done.stdout).split("\0"))
