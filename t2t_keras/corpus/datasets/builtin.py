"""The built-in corpus: sentences drawn from a small English-German grammar."""

import functools
import hashlib
import random
from collections.abc import Iterable
from typing import TypeVar

from t2t_keras.corpus.datasets import grammar, lexicon
from t2t_keras.corpus.pairs import Corpus, Pair, Reader

Item = TypeVar("Item")
LANGUAGES = ("en", "de")
TEST_PAIRS, DEV_PAIRS, TRAIN_PAIRS = 500, 200, 20_000


def open_builtin(source_lang: str, target_lang: str) -> Corpus:
    pairs = generate()
    if source_lang == "de":
        pairs = tuple(Pair(german, english) for english, german in pairs)
    return Corpus(
        name=f"builtin (generated, {source_lang}-{target_lang})",
        fingerprint=hashlib.sha256(repr(pairs).encode()).hexdigest(),
        train=_reader(pairs[TEST_PAIRS + DEV_PAIRS :]),
        dev=_reader(pairs[TEST_PAIRS : TEST_PAIRS + DEV_PAIRS]),
        test=_reader(pairs[:TEST_PAIRS]),
        languages=(source_lang, target_lang),
    )


def _reader(pairs: tuple[Pair, ...]) -> Reader:
    return lambda dropped: iter(pairs)


@functools.cache
def generate() -> tuple[Pair, ...]:
    """English-German pairs, all different, so that no split holds a sentence of another."""
    author = Author(seed=2017)
    pairs: dict[Pair, None] = {}  # A set that keeps its order.
    while len(pairs) < TEST_PAIRS + DEV_PAIRS + TRAIN_PAIRS:
        pairs[author.sentence()] = None
    return tuple(pairs)


class Author:
    """Makes the grammar's choices at random."""

    def __init__(self, seed: int) -> None:
        # Of the generator's methods, only this one is the same on every Python version.
        self.random = random.Random(seed).random

    def pick(self, items: Iterable[Item]) -> Item:
        choices = list(items)
        return choices[int(self.random() * len(choices))]

    def maybe(self, chance: float, words: Iterable[str]) -> str:
        return self.pick(words) if self.random() < chance else ""

    def noun_phrase(self, nouns: Iterable[lexicon.Noun]) -> grammar.NounPhrase:
        if self.random() < 0.2:
            numbers = lexicon.COMPOUND_NUMBERS if self.random() < 0.3 else lexicon.SIMPLE_NUMBERS
            determiner, plural = self.pick(numbers), True
        else:
            determiner = self.pick(["the", "the", "a", "my"])
            plural = determiner != "a" and self.random() < 0.3
        adjective = self.maybe(0.45, lexicon.ADJECTIVES)
        return grammar.NounPhrase(determiner, adjective, self.pick(nouns), plural)

    def clause(self) -> grammar.Clause:
        verb = self.pick(lexicon.VERBS)
        return grammar.Clause(
            subject=self.noun_phrase(lexicon.PEOPLE),
            verb=verb,
            object=self.noun_phrase(verb.objects),
            auxiliary=self.maybe(0.5, lexicon.AUXILIARIES),
            place=self.maybe(0.25, lexicon.PLACES),
        )

    def sentence(self) -> Pair:
        clause, kind = self.clause(), self.random()
        if kind < 0.4:
            return grammar.statement(clause)
        if kind < 0.6:
            return grammar.question(clause)
        if kind < 0.75:
            return grammar.after_adverb(self.pick(lexicon.OPENING_ADVERBS), clause)
        return grammar.that_clause(self.pick(lexicon.OPENING_CLAUSES), clause)
