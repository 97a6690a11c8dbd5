"""Bracket F1 of constituency trees, by the rules of EVALB (Sekine and Collins)."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from t2t_keras.base.errors import UserError
from t2t_keras.formats.trees import EMPTY_TAG, NO_TAG, Bracket, Tree, parse_tree

SIGNATURE = "evalb|prm:COLLINS|tags:gold"


@dataclasses.dataclass(frozen=True)
class Rules:
    """An EVALB parameter file. The defaults are COLLINS.prm."""

    labeled: bool = True
    deleted: frozenset[str] = frozenset({"TOP", EMPTY_TAG, ",", ":", "``", "''", "."})
    equal_labels: Mapping[str, str] = dataclasses.field(default_factory=lambda: {"PRT": "ADVP"})
    equal_words: Mapping[str, str] = dataclasses.field(default_factory=dict)

    @classmethod
    def read(cls, lines: Iterable[str], name: str) -> Self:
        labeled, deleted = True, set()
        equal: dict[str, dict[str, str]] = {"EQ_LABEL": {}, "EQ_WORD": {}}
        for number, line in enumerate(lines, 1):
            match [] if line.startswith("#") else line.split():
                case ["LABELED", value, *_]:
                    labeled = value != "0"
                case ["DELETE_LABEL", label, *_]:
                    deleted.add(label)
                case ["EQ_LABEL" | "EQ_WORD" as kind, first, second, *_]:
                    equal[kind][second] = equal[kind].get(first, first)
                case [] | ["DEBUG" | "MAX_ERROR" | "CUTOFF_LEN" | "DELETE_LABEL_FOR_LENGTH", *_]:
                    pass  # These change no score of the whole set.
                case _:
                    raise UserError(f"{name}, line {number} is no rule of EVALB: remove it.")
        return cls(labeled, frozenset(deleted), equal["EQ_LABEL"], equal["EQ_WORD"])

    def words(self, tree: Tree) -> list[str]:
        return [self.equal_words.get(word, word) for word in tree.words]

    def brackets(self, tree: Tree) -> Counter[Bracket]:
        return Counter(
            Bracket(self.equal_labels.get(label, label) if self.labeled else "", start, end)
            for label, start, end in tree.brackets
            if label not in self.deleted
        )


COLLINS = Rules()


@dataclasses.dataclass(frozen=True)
class BracketScores:
    """From 0 to 100, over the sentences that could be scored."""

    f1: float
    precision: float
    recall: float
    exact_match: float
    scored: int
    skipped: int  # With no parse.
    mismatched: int  # With other words than the gold tree.


def score_trees(
    parses: Sequence[Tree | None], golds: Sequence[Tree], rules: Rules = COLLINS
) -> BracketScores:
    """A parse without tags gets the gold ones, which say what is punctuation."""
    counts: Counter[str] = Counter()
    for parse, gold in zip(parses, golds, strict=True):
        if not parse or not parse.words:
            counts["skipped"] += 1
            continue
        parse, gold = _tagged(parse, gold).without(rules.deleted), gold.without(rules.deleted)
        if rules.words(parse) != rules.words(gold):
            counts["mismatched"] += 1
            continue
        found, wanted = rules.brackets(parse), rules.brackets(gold)
        counts.update(found=found.total(), wanted=wanted.total(), right=(found & wanted).total())
        counts.update(scored=1, exact=found == wanted)
    return BracketScores(
        f1=200 * counts["right"] / max(counts["found"] + counts["wanted"], 1),
        precision=100 * counts["right"] / max(counts["found"], 1),
        recall=100 * counts["right"] / max(counts["wanted"], 1),
        exact_match=100 * counts["exact"] / max(counts["scored"], 1),
        scored=counts["scored"],
        skipped=counts["skipped"],
        mismatched=counts["mismatched"],
    )


def f1(parses: Sequence[str], golds: Sequence[str]) -> float:
    """Of trees that are written one a line."""
    gold_trees = list(filter(None, map(parse_tree, golds)))
    return score_trees(list(map(parse_tree, parses)), gold_trees).f1


def right_branching(gold: Tree, rules: Rules = COLLINS) -> Tree:
    """The baseline, which needs no model: (S w1 (VP w2 (VP w3 w4)))."""
    words, tags, _ = gold.without(rules.deleted)
    starts = range(max(len(words) - 1, 1))
    return Tree(words, tags, [Bracket("VP" if at else "S", at, len(words)) for at in starts])


def _tagged(parse: Tree, gold: Tree) -> Tree:
    tags = gold.without([EMPTY_TAG]).tags
    fits = set(parse.tags) == {NO_TAG} and len(tags) == len(parse.tags)
    return parse._replace(tags=tags) if fits else parse
