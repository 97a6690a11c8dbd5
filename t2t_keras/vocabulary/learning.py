"""How each task learns its pieces, and which vocabulary each side then gets."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from t2t_keras.corpus.pairs import Pair
from t2t_keras.vocabulary.sentence_pieces import learn_vocabulary
from t2t_keras.vocabulary.trees import TreeVocabulary, WordVocabulary, learn_tree_vocabulary
from t2t_keras.vocabulary.vocabulary import Vocabularies, Vocabulary

Sides = tuple[int, ...]  # Of the pairs: 0 is the source.
Learn = Callable[[Sides], Vocabulary]
Given = Sequence[Vocabulary | None]  # From a pretrained stack, or from --vocab_from.


class Learner(NamedTuple):
    pieces: Callable[[Iterable[Pair], Sides, int, Sequence[str]], Vocabulary]
    vocabularies: Callable[[Learn, bool, Given], Vocabularies]


def _text_pieces(pairs: Iterable[Pair], sides: Sides, size: int, tags: Sequence[str]) -> Vocabulary:
    return learn_vocabulary((pair[side] for pair in pairs for side in sides), size, tags=tags)


def _text_vocabularies(learn: Learn, is_shared: bool, given: Given) -> Vocabularies:
    if is_shared and not any(given):
        return Vocabularies(*[learn((0, 1))] * 2)
    return Vocabularies(*(given[side] or learn((side,)) for side in (0, 1)))


def _tree_pieces(pairs: Iterable[Pair], sides: Sides, size: int, tags: Sequence[str]) -> Vocabulary:
    return learn_tree_vocabulary(pairs, size)


def _tree_vocabularies(learn: Learn, is_shared: bool, given: Given) -> Vocabularies:
    model = (given[0] or learn((0,))).model
    return Vocabularies(WordVocabulary(model), TreeVocabulary(model))


LEARNERS = {
    "translation": Learner(_text_pieces, _text_vocabularies),
    "parsing": Learner(_tree_pieces, _tree_vocabularies),
}
