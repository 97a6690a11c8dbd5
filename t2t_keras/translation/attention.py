"""The attention of a translation. Each sentence has its own pass, as it had in translating."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from t2t_keras.text.masks import Mask
from t2t_keras.text.segments import SentencePair
from t2t_keras.text.splitting import Ids
from t2t_keras.vocabulary.vocabulary import Vocabularies, Vocabulary


class Attention(NamedTuple):
    """The weights are [layers, heads, queries, keys], and 0 between two sentences."""

    source: list[str]
    target: list[str]  # From start piece to end piece: the decoder reads i and gives i + 1.
    encoder: np.ndarray
    decoder: np.ndarray
    cross: np.ndarray


class Pass(NamedTuple):
    """One sentence and its translation, framed, as ids and as people read them."""

    source: Ids
    target: Ids
    source_labels: list[str]
    target_labels: list[str]

    @classmethod
    def of_ids(cls, source: Ids, target: Ids, vocabularies: Vocabularies) -> "Pass":
        ids = zip((source, target), vocabularies, strict=True)
        return cls(source, target, *([side.pieces[n] for n in own] for own, side in ids))

    @classmethod
    def of_texts(cls, pair: SentencePair, vocabularies: Vocabularies) -> "Pass":
        sides = list(zip(pair[:2], vocabularies, strict=True))
        source, target = (side.framed(*side.encode([text])) for text, side in sides)
        return cls(source, target, *(_labels(text, side, pair.words) for text, side in sides))


def _labels(text: str, vocabulary: Vocabulary, words: Sequence[str]) -> list[str]:
    """The first piece of a mask shows what the mask stands for, and its other pieces nothing."""
    labels = vocabulary.labels(text)
    spelled = list("".join(labels))
    for mask, start, end in Mask.find("".join(labels)):
        if 0 < mask.number <= len(words):
            spelled[start:end] = [words[mask.number - 1], *[""] * (end - start - 1)]
    ends = itertools.pairwise(itertools.accumulate(map(len, labels), initial=0))
    *prefix, end_piece = (vocabulary.pieces[each] for each in vocabulary.framed([]))
    return [*prefix, *("".join(spelled[start:end]) for start, end in ends), end_piece]


def side_by_side(blocks: Sequence[np.ndarray]) -> np.ndarray:
    """Each is [..., queries, keys]. They lie along the diagonal."""
    ends = np.cumsum([block.shape[-2:] for block in blocks], 0)
    whole = np.zeros((*blocks[0].shape[:-2], *ends[-1]), np.float32)
    for block, (row, column) in zip(blocks, ends, strict=True):
        whole[..., row - block.shape[-2] : row, column - block.shape[-1] : column] = block
    return whole
