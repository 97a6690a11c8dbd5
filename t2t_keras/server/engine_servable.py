"""The SavedModel's signatures, answered by the CTranslate2 engine and without TensorFlow."""

import time
from typing import Any, NamedTuple

import numpy as np

from t2t_keras.config.direction import Direction
from t2t_keras.engines.ctranslate2 import CTranslate2Engine
from t2t_keras.export.contract import MAX_TEXT_BYTES, MAX_TEXT_PIECES, NO_SCORE
from t2t_keras.model.costs import count_parameters
from t2t_keras.server.errors import ApiError
from t2t_keras.server.sharing import SharedEngine, given_up, is_abandoned
from t2t_keras.storage.directions import directions_of, with_direction
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.cleaning import clean
from t2t_keras.text.splitting import Hypothesis, Ids, Splitter, join

Row = dict[str, Any]

TEXT, NUMBER = "DT_STRING", "DT_FLOAT"
TYPES = {TEXT: object, NUMBER: np.float32, "DT_BOOL": bool}
# For each output, its type and how many axes it has after that of the texts.
_BEST = {"translation": (TEXT, 0), "score": (NUMBER, 0)}
_PIECES = {"source_pieces": (TEXT, 1), "target_pieces": (TEXT, 1)}
SIGNATURES = {
    name: outputs | {"truncated": ("DT_BOOL", 0)}
    for name, outputs in {
        "serving_default": _BEST,
        "greedy": _BEST,
        "n_best": {"translations": (TEXT, 1), "scores": (NUMBER, 1)},
        "attention": _PIECES | {"translation": (TEXT, 0), "weights": (NUMBER, 2)},
    }.items()
}


class Source(NamedTuple):
    text: str
    parts: list[Ids]
    truncated: bool


class EngineServable:
    """`engine` is one that has the same weights loaded already."""

    workers = 64  # They only wait for the shared engine, which makes the batches.

    def __init__(self, trained: TrainedModel, engine: CTranslate2Engine | None = None) -> None:
        self.info, (self.source, self.target) = trained.info, trained.vocabularies
        self.split = Splitter(self.source.pieces, trained.room, trained.splits_sentences)
        self.loaded = engine or CTranslate2Engine(trained)
        self.loaded.fills_workers = False
        sizes = self.loaded.translator.num_translators, count_parameters(self.info.architecture)
        self.beam, self.greedy = (
            SharedEngine(self.loaded.with_search_of(each), *sizes)
            for each in (trained, trained.with_decoding(beam_size=1))
        )
        self.trained, directions = trained, directions_of(self.info)
        self._by_name = {each.name: each for each in directions if len(directions) > 1}
        self._directed: dict[Direction, EngineServable] = {}
        signatures = SIGNATURES | dict.fromkeys(self._by_name, SIGNATURES["serving_default"])
        self.metadata = {name: _describe(outputs) for name, outputs in signatures.items()}

    def in_direction(self, direction: Direction) -> "EngineServable":
        if self._by_name and direction not in self._directed:
            directed = with_direction(self.trained, *direction)
            self._directed[direction] = EngineServable(directed, self.loaded)
        return self._directed.get(direction, self)

    def input_name(self, signature: str) -> str:
        if self._by_name and self.trained.is_published and signature in SIGNATURES:
            raise ApiError(
                "This model has several directions: serve it with --target_lang, or give a "
                f"signature_name such as {next(iter(self._by_name))}."
            )
        if signature not in self.metadata:
            raise ApiError(f'Serving signature name: "{signature}" not found in signature def')
        return "text"

    def run(
        self, signature: str, texts: list[bytes], seconds: float = 0.0
    ) -> dict[str, np.ndarray]:
        """With `seconds`, it gives up after that long."""
        if direction := self._by_name.get(signature):
            return self.in_direction(direction).run("serving_default", texts, seconds)
        if self._by_name:
            return self.in_direction(directions_of(self.info)[0]).run(signature, texts, seconds)
        deadline = time.monotonic() + (seconds or np.inf)
        sources = [self._read(text, signature in ("n_best", "attention")) for text in texts]
        engine = self.greedy if signature == "greedy" else self.beam
        n_best = self.info.decoding.beam_size if signature == "n_best" else 1
        has_gone = is_abandoned.get()
        token = is_abandoned.set(lambda: has_gone() or time.monotonic() > deadline)
        try:
            found = engine.search([part for source in sources for part in source.parts], n_best)
        finally:
            is_abandoned.reset(token)
        answer = {"n_best": self._n_best, "attention": self._attention}.get(signature, self._best)
        searched, rows = iter(found), []
        for source in sources:
            hypotheses = join([next(searched) for _ in source.parts])
            rows.append(answer(source, hypotheses) | {"truncated": source.truncated})
            _check_time(deadline)
        return {
            name: _stacked([row[name] for row in rows], *kind)
            for name, kind in sorted(SIGNATURES[signature].items())
        }

    def close(self) -> None:
        """The weights go when the last request that uses them has ended."""

    def _read(self, raw: bytes, first_part_only: bool) -> Source:
        text = clean(raw[:MAX_TEXT_BYTES].decode(errors="replace"))
        (ids,) = self.source.encode([text])
        parts = self.split(ids[:MAX_TEXT_PIECES])[: 1 if first_part_only else None]
        return Source(text, parts, len(raw) > MAX_TEXT_BYTES or sum(map(len, parts)) < len(ids))

    def _write(self, source: Source, ids: Ids) -> bytes:
        return (self.target.decode(ids) or source.text).encode()

    def _best(self, source: Source, hypotheses: list[Hypothesis]) -> Row:
        return {"translation": self._write(source, hypotheses[0].ids), "score": hypotheses[0].score}

    def _n_best(self, source: Source, hypotheses: list[Hypothesis]) -> Row:
        found: dict[bytes, float] = {}
        for ids, score in hypotheses:
            found.setdefault(self._write(source, ids), score)
        empty = self.info.decoding.beam_size - len(found)
        return {
            "translations": [*found, *[b""] * empty],
            "scores": [*found.values(), *[NO_SCORE] * empty],
        }

    def _attention(self, source: Source, hypotheses: list[Hypothesis]) -> Row:
        read = self.source.framed(source.parts[0]) if source.parts else []
        written = hypotheses[0].ids
        return {
            "translation": self._write(source, written),
            "source_pieces": [self.source.pieces[each].encode() for each in read],
            "target_pieces": [self.target.pieces[each].encode() for each in written],
            "weights": self.beam.align([(read, written)])[0] if read else np.zeros((0, 0)),
        }


def _check_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise given_up()


def _stacked(rows: list[Any], kind: str, axes: int) -> np.ndarray:
    """Padded with empty texts or zeros."""
    arrays = [np.array(row, TYPES[kind]) for row in rows]
    shape = [max((each.shape[axis] for each in arrays), default=0) for axis in range(axes)]
    stacked = np.full([len(rows), *shape], b"" if kind == TEXT else 0, TYPES[kind])
    for number, array in enumerate(arrays):
        place: Any = (number, *map(slice, array.shape))
        stacked[place] = array if axes else array.item()
    return stacked


def _describe(outputs: dict[str, tuple[str, int]]) -> dict[str, Any]:
    """As TF Serving's metadata has a signature."""

    def tensor(name: str, kind: str, axes: int) -> dict[str, Any]:
        shape = {"dim": [{"size": "-1", "name": ""}] * (axes + 1), "unknown_rank": False}
        return {"dtype": kind, "tensor_shape": shape, "name": f"{name}:0"}

    return {
        "inputs": {"text": tensor("text", TEXT, 0)},
        "outputs": {name: tensor(name, *kind) for name, kind in outputs.items()},
        "method_name": "tensorflow/serving/predict",
        "defaults": {},
    }
