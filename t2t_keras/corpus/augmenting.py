"""Varied copies of training pairs, which show a model what real text holds and corpora lack."""

import itertools
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import regex

from t2t_keras.corpus.pairs import Pair
from t2t_keras.text.masks import Mask

VERSION = 2  # Raise it when the same pairs and seed should give other copies.
# The share of the pairs that each kind is tried on. Few have a number or a name to vary.
NUMBERS, NAMES, MASKS, NO_STOP, CAPITALS = 1.0, 0.25, 0.15, 0.06, 0.005
SHORT_CHARACTERS, SHORT_COPIES = 80, 4  # Short pairs with numbers cost little and are rare.
# Translators spell most times out, so the few in digits are copied up to this share of the pairs.
TIMES, MOST_TIME_COPIES = 0.01, 40
LONGEST_NUMBER = 19

_DIGITS = re.compile("[0-9]+")
_BEFORE_LETTER = re.compile("([0-9]+)[A-Za-z]")
_TIME = re.compile("([0-9]+):([0-9]+)")
_STOPS = ".。।"


def augmented(pairs: Iterable[Pair], sample: Sequence[Pair], seed: int) -> Iterator[Pair]:
    """`sample` is some of `pairs`, from which names and a dictionary are taken."""
    vary = _Variations(sample, seed)
    with_times = max(1, sum(map(keeps_a_time, sample)))
    time_copies = min(MOST_TIME_COPIES, int(TIMES * len(sample) / with_times))
    for pair in pairs:
        copies = SHORT_COPIES if len(pair.source) <= SHORT_CHARACTERS else 1
        copies = max(copies, time_copies * keeps_a_time(pair))
        kinds = [(vary.numbers, NUMBERS)] * copies + [(vary.names, NAMES), (vary.masks, MASKS)]
        for kind, share in [*kinds, (without_stop, NO_STOP), (in_capitals, CAPITALS)]:
            if vary.chance.random() < share and (varied := kind(pair)) != pair:
                yield varied
    for source, target in word_pairs(sample):
        yield Pair(source, target)
        yield Pair(source[0].upper() + source[1:], target[0].upper() + target[1:])


def keeps_digits(pair: Pair) -> bool:
    return sorted(_DIGITS.findall(pair.source)) == sorted(_DIGITS.findall(pair.target))


def keeps_a_time(pair: Pair) -> bool:
    return bool(_TIME.search(pair.source)) and keeps_digits(pair)


def without_stop(pair: Pair) -> Pair:
    has_stops = all(text[1:] and text[-1] in _STOPS and text[-2] not in _STOPS for text in pair)
    return Pair(*(text[:-1].rstrip() for text in pair)) if has_stops else pair


def in_capitals(pair: Pair) -> Pair:
    return Pair(*map(str.upper, pair))


def shared_names(pair: Pair) -> list[str]:
    """Words with a capital that both sides spell alike."""
    targets = set(WORD.findall(pair.target))
    words = dict.fromkeys(WORD.findall(pair.source))
    return [word for word in words if len(word) > 2 and word.istitle() and word in targets]


class _Variations:
    def __init__(self, sample: Sequence[Pair], seed: int) -> None:
        self.chance = random.Random(seed)
        self.known = sorted({name for pair in sample for name in shared_names(pair)})

    def numbers(self, pair: Pair) -> Pair:
        if not keeps_digits(pair):
            return pair
        both = "\n".join(pair)
        new = {old: self._number_like(old) for old in _DIGITS.findall(pair.source)}
        for hour, minute in _TIME.findall(both):
            new |= {hour: self._between(2, 24, hour), minute: self._between(10, 60, minute)}
        new |= {old: old for old in _BEFORE_LETTER.findall(both)}  # The ending of 2nd needs its 2.
        return Pair(*(_DIGITS.sub(lambda old: new[old[0]], text) for text in pair))

    def _number_like(self, old: str) -> str:
        if len(old) > LONGEST_NUMBER:
            return old
        length = 3 if len(old) < 3 and self.chance.random() < 0.2 else len(old)
        return self._between(max(2, 10 ** (length - 1)), 10**length, old)

    def _between(self, least: int, limit: int, old: str) -> str:
        """1 takes a singular, and zeros lead a group of digits, so these stay."""
        stays = old == "1" or old.startswith("0")
        return old if stays else str(self.chance.randrange(least, limit))

    def names(self, pair: Pair) -> Pair:
        return _replaced(pair, {name: self._new_name(name) for name in shared_names(pair)})

    def _new_name(self, old: str) -> str:
        """Half of one name and half of another, which a model can only copy."""
        first, second = self.chance.choices(self.known or [old], k=2)
        name = first[: -(-len(first) // 2)] + second[len(second) // 2 :]
        return f"{name} {self.chance.randrange(2, 1000)}" if self.chance.random() < 0.1 else name

    def masks(self, pair: Pair) -> Pair:
        """As `text/masking.py` sends placeholders."""
        return _replaced(pair, {name: str(Mask(n)) for n, name in enumerate(shared_names(pair), 1)})


def _replaced(pair: Pair, words: dict[str, str]) -> Pair:
    if not words:
        return pair
    return Pair(*(WORD.sub(lambda word: words.get(word[0], word[0]), text) for text in pair))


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
