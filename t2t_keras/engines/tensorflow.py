"""The engine that runs `decoding/`, which is also what a SavedModel holds."""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import tensorflow as tf

from t2t_keras.base.errors import UserError
from t2t_keras.base.progress import without_native_notices
from t2t_keras.decoding.attention_maps import attention_maps
from t2t_keras.decoding.pipeline import Pipeline, build_model
from t2t_keras.decoding.sampling import Drawing
from t2t_keras.engines.engine import Sampler
from t2t_keras.storage.exports import read_info
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.splitting import Hypothesis, Ids

SCORED_POSITIONS = 2048  # In a batch.


class _GraphEngine:
    trained: TrainedModel
    pipeline: Any  # With the functions `search` and `score` of a `Pipeline`.

    workers = 2  # So that one long batch does not hold up all others.

    def with_settings_of(self, trained: TrainedModel) -> Self:
        other = copy.copy(self)
        other.trained = trained
        return other

    def search(
        self, sources: Sequence[Ids], n_best: int, openings: Sequence[Ids] = ()
    ) -> list[list[Hypothesis]]:
        flat = np.fromiter(itertools.chain.from_iterable(sources), np.int32)
        lengths = np.array([len(ids) for ids in sources], np.int32)
        prefix = np.array(self.trained.vocabularies.source.prefix_ids, np.int32)
        if any(openings):
            padded = _padded([[*ids, -1] for ids in openings])
            best = self.pipeline.search_on(flat, lengths, np.int32(n_best), prefix, padded)
        else:
            best = self.pipeline.search(flat, lengths, np.int32(n_best), prefix)
        ids, scores = (each.numpy() for each in best)
        ends = np.argmax(ids == self.trained.vocabularies.target.end_id, -1) + 1
        return [
            [
                Hypothesis(ids[row, rank, : ends[row, rank]].tolist(), score)
                for rank, score in enumerate(row_scores)
                if rank == 0 or math.isfinite(score)
            ]
            for row, row_scores in enumerate(scores.tolist())
        ]

    def score(self, pairs: Sequence[tuple[Ids, Ids]]) -> list[float]:
        scores = np.zeros(len(pairs))
        for rows in _batches([max(map(len, pair)) for pair in pairs]):
            sides = (_padded([pairs[row][side] for row in rows]) for side in (0, 1))
            scores[rows] = self.pipeline.score(*sides)
        return scores.tolist()


class TensorFlowEngine(_GraphEngine):
    def __init__(self, trained: TrainedModel) -> None:
        self.trained, self.models = trained, [build_model(each) for each in trained.members]
        self.pipeline = Pipeline(self.models, trained)
        self._pipelines = {tuple(trained.info.decoding.search.values()): self.pipeline}
        start_id = trained.vocabularies.target.start_id
        self._maps = tf.function(
            lambda source, target: [
                attention_maps(model, source, target, start_id) for model in self.models
            ],
            [tf.TensorSpec([None], tf.int32)] * 2,
            autograph=False,
        )
        self._drawing: dict[tuple[float, float], tuple[Drawing, Pipeline]] = {}

    def with_settings_of(self, trained: TrainedModel) -> Self:
        """The directions share a graph, and another search needs its own."""
        other = super().with_settings_of(trained)
        search = tuple(trained.info.decoding.search.values())
        if search not in self._pipelines:
            self._pipelines[search] = Pipeline(self.models, trained)
        other.pipeline = self._pipelines[search]
        return other

    def sampler(self, temperature: float, top_p: float, seed: int) -> Sampler:
        if (temperature, top_p) not in self._drawing:  # Each takes seconds to build.
            drawing, greedy = Drawing(temperature, top_p), self.trained.with_decoding(beam_size=1)
            self._drawing[temperature, top_p] = drawing, Pipeline(self.models, greedy, drawing)
        engine, seeds = copy.copy(self), np.random.RandomState(seed)
        drawing, engine.pipeline = self._drawing[temperature, top_p]

        def sample(sources: Sequence[Ids]) -> list[Ids]:
            drawing.random.reset_from_seed(seeds.randint(2**31))
            return [drawn.ids for (drawn,) in engine.search(sources, 1)]

        return sample

    def align(self, pairs: Sequence[tuple[Ids, Ids]], all_layers: bool = False) -> list[np.ndarray]:
        return [self._alignment(*pair, all_layers) for pair in pairs]

    def _alignment(self, source: Ids, target: Ids, all_layers: bool) -> np.ndarray:
        """An ensemble's is the mean of its members'."""
        alignments = []
        all_maps = self._maps(np.array(source, np.int32), np.array(target, np.int32))
        for model, maps in zip(self.models, all_maps, strict=True):
            layers = slice(None) if all_layers else [model.config.alignment_layer]
            alignments.append(maps.cross.numpy()[layers].mean((0, 1)))
        return np.mean(alignments, 0)

    def attention(self, source: Ids, target: Ids) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For a framed pair, the encoder's, the decoder's and the cross weights of every head."""
        (maps,) = self._maps(np.array(source, np.int32), np.array(target, np.int32))
        return maps.encoder.numpy(), maps.decoder.numpy(), maps.cross.numpy()


class SavedModelEngine(_GraphEngine):
    """Runs an export's own graph, where the plug-in that its model names is not loaded."""

    def __init__(self, trained: TrainedModel) -> None:
        import tensorflow_text  # noqa: F401  It registers the tokeniser's ops.

        with without_native_notices():  # It notes that the vocabulary has no normaliser.
            self.trained, self.pipeline = trained, tf.saved_model.load(str(trained.export))

    def search(
        self, sources: Sequence[Ids], n_best: int, openings: Sequence[Ids] = ()
    ) -> list[list[Hypothesis]]:
        return [[] for _ in sources] if any(openings) else super().search(sources, n_best)

    def sampler(self, temperature: float, top_p: float, seed: int) -> Sampler:
        raise UserError(
            "Sampling needs the plug-in that this model was trained with: give --plugin."
        )

    def align(self, pairs: Sequence[tuple[Ids, Ids]], all_layers: bool = False) -> list[np.ndarray]:
        """The graph keeps no attention of a given pair, so the two are taken to run in step."""
        return [_diagonal(len(target), len(source)) for source, target in pairs]

    @staticmethod
    def can_run(trained: TrainedModel) -> bool:
        """The graph's search is fixed, and has one model."""
        stored = trained.export and read_info(trained.export).decoding.search
        return not trained.others and stored == trained.info.decoding.search


def _diagonal(rows: int, columns: int) -> np.ndarray:
    distances = np.linspace(0, 1, rows)[:, None] - np.linspace(0, 1, columns)
    return np.exp(-columns * np.abs(distances))


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    left = sorted(range(len(lengths)), key=lambda row: -lengths[row])
    while left:
        rows = max(1, SCORED_POSITIONS // lengths[left[0]])
        yield left[:rows]
        del left[:rows]


def _padded(sentences: list[Ids]) -> np.ndarray:
    width = max(map(len, sentences))
    return np.array([ids + [-1] * (width - len(ids)) for ids in sentences], np.int32)
