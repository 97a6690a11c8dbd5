"""From texts to the model's hypotheses: encode, split, search and join. Every caller comes here."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from t2t_keras.engines.engine import Engine
from t2t_keras.engines.repeats import RememberingSearch
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.cleaning import clean
from t2t_keras.text.splitting import Hypothesis, Ids, Splitter, join

REMEMBERED_TEXTS = 4096  # More than a chunk of lines, so that each is encoded once.
BEST_AFTER_OPENING = 2  # More would cost as much as they gain.


class Translation(NamedTuple):
    text: str
    score: float  # The log probability over the length penalty.


class Found(NamedTuple):
    text: str
    ids: Ids
    parts: list[Ids]  # What the model was asked, each by itself.
    by_part: list[list[Hypothesis]]

    @property
    def hypotheses(self) -> list[Hypothesis]:
        return join(self.by_part)


class TextSearch:
    """Without `every_sentence`, only what is too long is cut."""

    def __init__(
        self, trained: TrainedModel, engine: Engine, n_best: int, every_sentence: bool = False
    ) -> None:
        source, self.target = trained.vocabularies
        self.split = Splitter(source.pieces, trained.room, every_sentence)
        self.encode = functools.lru_cache(REMEMBERED_TEXTS)(lambda text: source.encode([text])[0])
        self._search = RememberingSearch(engine, n_best)
        self._search_after = RememberingSearch(engine, min(n_best, BEST_AFTER_OPENING))

    def __call__(
        self, texts: Sequence[str], most_pieces: int | None = None, most_parts: int | None = None
    ) -> list[Found]:
        sources = list(map(self.encode, texts))
        parts = [self.split(ids[:most_pieces])[:most_parts] for ids in sources]
        searched = iter(self._search([part for own in parts for part in own]))
        return [
            Found(text, ids, own, [next(searched) for _ in own])
            for text, ids, own in zip(texts, sources, parts, strict=True)
        ]

    def after(self, texts: Sequence[str], openings: Sequence[str]) -> list[Found]:
        """Each text whole, with hypotheses that begin with its opening."""
        sources = list(map(self.encode, texts))
        searched = self._search_after(sources, self.target.encode(openings)) if texts else []
        return [
            Found(x, ids, [ids], [own])
            for x, ids, own in zip(texts, sources, searched, strict=True)
        ]

    def own_translations(self, found: Found) -> list[Translation]:
        """The model's text with no repair, and without repeats."""
        scores: dict[str, float] = {}
        for ids, score in found.hypotheses:
            # A model that says only spaces has no translation: keep the text.
            scores.setdefault(self.target.decode(ids) or clean(found.text), score)
        return [Translation(*each) for each in scores.items()]
