"""A dictionary of common words, from which words come together in the pairs of a corpus."""

import itertools
from collections import Counter
from collections.abc import Sequence

import numpy as np
import regex

from t2t_keras.corpus.pairs import Pair

WORD = regex.compile(r"(?<![\w'’-])[\p{L}\p{M}]+(?![\w'’-])")
COMMON_WORDS = 6000  # Of each side.
LEAST_PAIRS = 4
LEAST_DICE = 0.3


def word_pairs(pairs: Sequence[Pair]) -> list[Pair]:
    """Two words that are each other's best partner by Dice's 2 n(both) / (n(one) + n(other))."""
    sources, targets = (_Side([pair[side] for pair in pairs]) for side in (0, 1))
    if not (sources.words and targets.words):
        return []
    together = np.zeros((len(sources.words), len(targets.words)), np.float32)
    for rows, columns in zip(sources.rows, targets.rows, strict=True):
        together[rows[:, None], columns] += 1
    together[together < LEAST_PAIRS] = 0
    for row, count in zip(together, sources.counts, strict=True):
        row *= 2 / (count + targets.counts)
    best_source = together.argmax(0)
    return [
        Pair(sources.words[row], targets.words[column])
        for row, column in enumerate(together.argmax(1))
        if best_source[column] == row and together[row, column] >= LEAST_DICE
    ]


class _Side:
    """The common words in their usual case, and for each sentence those that it has."""

    def __init__(self, sentences: list[str]) -> None:
        counts: Counter[str] = Counter()
        inner: Counter[str] = Counter()  # The first word of a sentence hides its case.
        for words in map(WORD.findall, sentences):
            counts.update(dict.fromkeys(map(str.lower, words), 1))
            inner.update(words[1:])
        usual = {word.lower(): word for word, _ in reversed(inner.most_common())}
        common = (word for word, _ in counts.most_common() if word in usual)
        numbers = {word: n for n, word in enumerate(itertools.islice(common, COMMON_WORDS))}
        self.words = [usual[word] for word in numbers]
        self.counts = np.array([counts[word] for word in numbers], np.float32)
        self.rows = (
            np.array([numbers[w] for w in map(str.lower, WORD.findall(each)) if w in numbers], int)
            for each in sentences
        )
