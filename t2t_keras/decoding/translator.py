"""Text in, text out."""

import itertools
import logging
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import tensorflow as tf

from t2t_keras.data.vocabulary import clean
from t2t_keras.decoding.attention_maps import attention_maps
from t2t_keras.decoding.pipeline import Pipeline, build_model
from t2t_keras.errors import UserError
from t2t_keras.storage.loading import load_trained_model
from t2t_keras.storage.trained import TrainedModel

CHUNK_BATCHES = 64  # How many batches are sorted by length together.

log = logging.getLogger(__name__)


class Translation(NamedTuple):
    text: str
    score: float  # The log probability over the length penalty.


class Attention(NamedTuple):
    """The weights are [layers, heads, queries, keys]."""

    source: list[str]
    target: list[str]  # From start piece to end piece: the decoder reads i and gives i + 1.
    encoder: np.ndarray
    decoder: np.ndarray
    cross: np.ndarray


class Translator:
    def __init__(self, trained: TrainedModel) -> None:
        self.trained = trained
        self.model = build_model(trained)
        self.pipeline = Pipeline(self.model, trained)

    @classmethod
    def load(cls, path: str | Path, **decoding: Any) -> Self:
        """Open a run or an export. `beam_size`, `alpha` and the like replace its own settings."""
        return cls(load_trained_model(path).with_decoding(**decoding))

    def translate(self, texts: Iterable[str]) -> list[str]:
        """One translation for each text, which is blank only if the text is."""
        return [best.text for best, *_ in self.stream(texts)]

    def n_best(self, texts: Iterable[str], n: int | None = None) -> list[list[Translation]]:
        """For each text up to `n` translations, best first: the whole beam by default."""
        return list(self.stream(texts, n or self.trained.info.decoding.beam_size))

    def attention(self, text: str, translation: str | None = None) -> Attention:
        """The weights of every head, for the model's own translation or for a given one."""
        source, target = self.trained.vocabularies
        (source_ids,) = source.encode([text])
        self._require_one_part(source_ids)
        if translation is None:
            found, _ = self.pipeline.translate(source_ids, [len(source_ids)], np.int32(1))
            target_ids = found.values.numpy().tolist()
        else:
            self._require_one_part(*target.encode([translation]))
            target_ids = target.framed(*target.encode([translation]))
        source_ids = source.framed(source_ids)
        pair = tf.constant(source_ids), tf.constant(target_ids)
        maps = attention_maps(self.model, *pair, target.start_id)
        sources, targets = source.pieces, target.pieces
        return Attention(
            [sources[each] for each in source_ids],
            [targets[each] for each in (target.start_id, *target_ids)],
            *(weights.numpy() for weights in maps),
        )

    def _require_one_part(self, ids: list[int]) -> None:
        if not 0 < len(ids) <= self.pipeline.splitter.limit:
            raise UserError(
                f"The text has {len(ids):,} pieces: give a sentence of 1 to "
                f"{self.pipeline.splitter.limit}."
            )

    def stream(
        self, texts: Iterable[str], n_best: int = 1, interactive: bool = False, warn: bool = True
    ) -> Iterator[list[Translation]]:
        """`n_best` without holding all texts. If `interactive`, it never reads ahead."""
        decoding, max_length = self.trained.info.decoding, self.trained.info.max_length
        if isinstance(texts, str):
            raise UserError("Give a list of texts, such as translate([text]), and not one string.")
        if not 1 <= n_best <= decoding.beam_size:
            raise UserError(f"--n_best={n_best} needs a --beam_size of at least that: raise it.")
        lines = enumerate(texts, 1)
        size = 1 if interactive else decoding.batch_size * CHUNK_BATCHES
        while chunk := dict(itertools.islice(lines, size)):
            sources = self.trained.vocabularies.source.encode(chunk.values())
            for number, ids in zip(chunk, sources, strict=True):
                if warn and len(ids) > self.pipeline.splitter.limit:
                    log.warning(
                        f"Line {number} is longer than --max_length={max_length} pieces, "
                        "so it is split, translated in parts and joined."
                    )
            yield from self._translate(list(chunk.values()), sources, n_best)

    def _translate(
        self, texts: list[str], sources: list[list[int]], n_best: int
    ) -> Iterator[list[Translation]]:
        flat = list(itertools.chain.from_iterable(sources))
        lengths = np.array([len(ids) for ids in sources], np.int32)
        joined, scores = self.pipeline.translate(
            np.array(flat, np.int32), lengths, np.int32(n_best)
        )
        decode = self.trained.vocabularies.target.decode
        rows = joined.to_list()
        for index, (text, text_scores) in enumerate(
            zip(texts, scores.numpy().tolist(), strict=True)
        ):
            candidates = rows[index :: len(texts)]
            found: dict[str, float] = {}
            for rank, (ids, score) in enumerate(zip(candidates, text_scores, strict=True)):
                if rank == 0 or math.isfinite(score):
                    # A model that says only spaces has no translation: keep the text.
                    found.setdefault(decode(ids) or clean(text), score)
            yield list(itertools.starmap(Translation, found.items()))
