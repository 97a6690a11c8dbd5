"""The SavedModel's signatures, answered by an engine. A test holds the two equal."""

from typing import Any

import numpy as np

from t2t_keras.config.direction import Direction
from t2t_keras.export.contract import MAX_TEXT_BYTES, MAX_TEXT_PIECES, NO_SCORE
from t2t_keras.server.errors import ApiError
from t2t_keras.text.splitting import Ids
from t2t_keras.translation.as_exported import AsExported
from t2t_keras.translation.attention import side_by_side
from t2t_keras.translation.translator import Translator

Outputs = dict[str, np.ndarray]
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


class EngineSignatures:
    """Of several directions, each has two signatures of its name. The others take the first."""

    def __init__(self, translators: dict[Direction, Translator]) -> None:
        first = next(iter(translators.values()))
        greedy = first.trained.with_decoding(beam_size=1)
        self._kinds = {name: (name, first) for name in SIGNATURES}
        self._kinds["greedy"] = "greedy", Translator(greedy, first.engine.with_settings_of(greedy))
        for direction, translator in translators.items() if len(translators) > 1 else ():
            self._kinds[direction.name] = "serving_default", translator
            self._kinds[f"{direction.name}_attention"] = "attention", translator
        self.metadata = {
            name: _describe(SIGNATURES[kind]) for name, (kind, _) in self._kinds.items()
        }
        targets = {each.target for each in translators}
        self._has_first = len(targets) == 1 or not first.trained.is_published
        self._example = next(iter(translators)).name

    def input_name(self, signature: str) -> str:
        if signature in SIGNATURES and not self._has_first:
            raise ApiError(
                "This model has several directions: serve it with --target_lang, or give a "
                f"signature_name such as {self._example}."
            )
        if signature not in self.metadata:
            raise ApiError(f'Serving signature name: "{signature}" not found in signature def')
        return "text"

    def run(self, signature: str, texts: list[bytes]) -> Outputs:
        return self.outputs(signature, self.rows(signature, texts))

    def rows(self, signature: str, texts: list[bytes]) -> list[Row]:
        kind, translator = self._kinds[signature]
        trained = translator.trained
        n_best = trained.info.decoding.beam_size if kind == "n_best" else 1
        decoded = [text[:MAX_TEXT_BYTES].decode(errors="replace") for text in texts]
        translate = AsExported(trained, translator.engine, MAX_TEXT_PIECES)
        answers = translate(decoded, n_best, is_short=kind == "attention")
        rows = []
        for text, (translations, passes, truncated) in zip(texts, answers, strict=True):
            empty = n_best - len(translations)
            row: Row = {
                "translation": translations[0].text.encode(),
                "score": translations[0].score,
                "translations": [each.text.encode() for each in translations] + [b""] * empty,
                "scores": [each.score for each in translations] + [NO_SCORE] * empty,
                "truncated": truncated or len(text) > MAX_TEXT_BYTES,
            }
            rows.append(row | _attention(translator, passes) if kind == "attention" else row)
        return rows

    def outputs(self, signature: str, rows: list[Row]) -> Outputs:
        kind, _ = self._kinds[signature]
        return {
            name: _stacked([row[name] for row in rows], *shape)
            for name, shape in sorted(SIGNATURES[kind].items())
        }


def _attention(translator: Translator, passes: list[tuple[Ids, Ids]]) -> Row:
    source, target = translator.trained.vocabularies
    weights = translator.engine.align(passes, all_layers=True) if passes else []
    return {
        "source_pieces": [source.pieces[each].encode() for ids, _ in passes for each in ids],
        "target_pieces": [target.pieces[each].encode() for _, ids in passes for each in ids],
        "weights": side_by_side(weights) if weights else np.zeros((0, 0)),
    }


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
