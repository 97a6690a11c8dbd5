"""Constituency trees, and files of them in Penn Treebank brackets."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from t2t_keras.base.errors import UserError
from t2t_keras.formats.lines import lines_of
from t2t_keras.formats.unpacking import DataFile

ROOT = "TOP"
ROOT_LABELS = (ROOT, "ROOT", "")
EMPTY_TAG = "-NONE-"  # Of a trace, which is no word.
NO_TAG = "XX"  # What a parser gives every word, as it predicts no tags.
MAX_TREE_WORDS = 10_000

_TOKEN = re.compile(r"[()]|[^\s()]+", re.ASCII)


class Bracket(NamedTuple):
    label: str
    start: int
    end: int  # One past its last word.


class Tree(NamedTuple):
    """The brackets are in the order in which they open, without the root and the tags."""

    words: list[str]
    tags: list[str]
    brackets: list[Bracket]

    def without(self, tags: Collection[str]) -> "Tree":
        """Without the words that have these tags, and the brackets that this leaves empty."""
        kept = [place for place, tag in enumerate(self.tags) if tag not in tags]
        before = [0]
        for tag in self.tags:
            before.append(before[-1] + (tag not in tags))
        moved = (Bracket(label, before[start], before[end]) for label, start, end in self.brackets)
        return Tree(
            [self.words[place] for place in kept],
            [self.tags[place] for place in kept],
            [bracket for bracket in moved if bracket.start < bracket.end],
        )

    def around_words(self) -> Iterator[tuple[list[str], list[str]]]:
        """For each word, the labels that open before it and those that close after it."""
        opening, closing = defaultdict(list), defaultdict(list)
        for label, start, end in self.brackets:
            opening[start].append(label)
            closing[end - 1].append(label)
        return ((opening[place], closing[place][::-1]) for place in range(len(self.words)))

    def __str__(self) -> str:
        leaves = (
            "".join(f"({label} " for label in opening) + f"({tag} {word})" + ")" * len(closing)
            for word, tag, (opening, closing) in zip(
                self.words, self.tags, self.around_words(), strict=True
            )
        )
        return f"({ROOT} {' '.join(leaves)})"


def read_treebank(file: DataFile, encoding: str) -> Iterator[tuple[str, str]]:
    """Each sentence with its tree on one line, without traces and function tags."""
    for tree in filter(None, read_trees(lines_of(file, encoding), str(file))):
        tree = tree.without([EMPTY_TAG])
        yield " ".join(tree.words), str(tree)


def parse_tree(text: str) -> Tree | None:
    """One line. A blank one has no tree."""
    return next(read_trees([text], "The tree", by_line=True))


def read_trees(lines: Iterable[str], name: str, by_line: bool = False) -> Iterator[Tree | None]:
    """Each tree, and None for a blank line between trees. Labels lose their function tags.

    With `by_line`, all that stands side by side on a line is one tree, as it is to EVALB.
    """
    builder, first_line = _Builder(), 1
    for number, line in enumerate(lines, 1):
        if not builder.open:
            first_line = number
            if not line.strip():
                yield None
            if line.startswith("*x*"):  # The Treebank's copyright notice.
                continue
        for token in _TOKEN.findall(line):
            if fault := builder.add(token):
                raise UserError(f"{name}, line {number} has {fault}.")
            if not builder.open and not by_line:
                yield builder.take()
        if not builder.open and builder.words:
            yield builder.take()
        if len(builder.words) > MAX_TREE_WORDS:
            break
    if builder.open:
        raise UserError(f"{name}, line {first_line}: this tree never ends: add its missing ).")


class _Builder:
    def __init__(self) -> None:
        self.words: list[str] = []
        self.tags: list[str] = []
        self.brackets: list[Bracket] = []
        self.open: list[int] = []  # Places in `brackets`.
        self.last = "close"

    def add(self, token: str) -> str | None:
        """Returns what is wrong with the token, if anything is."""
        if not self.open and token != "(":
            return f"{token[:20]!r} outside any tree: give Penn Treebank brackets that balance"
        if token == ")":
            self._close()
        elif self.last == "word" or self.last == "close" and token != "(":
            return "a word that is not alone with its tag: write each as (TAG word)"
        elif token == "(":
            self.open.append(len(self.brackets))
            self.brackets.append(Bracket("", len(self.words), 0))
            self.last = "open"
        elif self.last == "open":
            self.brackets[-1] = self.brackets[-1]._replace(label=token)
            self.last = "label"
        else:
            self.words.append(token)
            self.tags.append(self.brackets.pop().label)
            self.last = "word"
        return None

    def _close(self) -> None:
        place = self.open.pop()
        if self.last != "word":
            label, start, _ = self.brackets[place]
            self.brackets[place] = Bracket(re.split("[-=]", label)[0], start, len(self.words))
        self.last = "close"

    def take(self) -> Tree:
        brackets = [b for b in self.brackets if b.start < b.end and b.label not in ROOT_LABELS]
        tree = Tree(self.words, self.tags, brackets)
        self.words, self.tags, self.brackets = [], [], []
        return tree
