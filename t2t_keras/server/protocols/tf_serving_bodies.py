"""The JSON of a predict request and of its answer, with TF Serving's own error messages."""

import base64
import binascii
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from t2t_keras.server.errors import ApiError

DEFAULT_SIGNATURE = "serving_default"
SHOWN_CHARACTERS = 256
MAX_NESTING = 32

_TYPE_NAMES = {type(None): "Null", int: "Number", float: "Number", dict: "Object"}


@dataclass(frozen=True)
class PredictBody:
    document: dict[str, Any]
    signature: str

    @classmethod
    def parse(cls, body: bytes) -> "PredictBody":
        document = _parse_json(body)
        if not isinstance(document, dict):
            raise ApiError(f"{_shown(document)} Is not object")
        signature = document.get("signature_name", "")
        if not isinstance(signature, str):
            raise ApiError(
                f"{_shown(document)} not formatted correctly. "
                "'signature_name' key must be a string value."
            )
        return cls(document, signature or DEFAULT_SIGNATURE)

    def texts(self, name: str) -> list[bytes]:
        """The values of the one input, `name`, in order. An export ignores their nesting."""
        if "instances" in self.document and "inputs" in self.document:
            raise ApiError(
                f"{_shown(self.document)} Not formatted correctly expecting only one of "
                "'inputs' or 'instances' keys to exist "
            )
        if "instances" in self.document:
            return self._rows(name)
        if "inputs" not in self.document:
            raise ApiError("Missing 'inputs' or 'instances' key")
        column = self.document["inputs"]
        if _is_named(column):
            if name not in column:
                raise ApiError(f"Missing named input: {name} in 'inputs' object.")
            column = column[name]
        return _flatten(column, _shape(column))

    def answer(self, outputs: Mapping[str, np.ndarray]) -> dict[str, Any]:
        """In the form of the request: by row or by column."""
        columns = {name: _listed(name, array) for name, array in outputs.items()}
        only = next(iter(columns.values())) if len(columns) == 1 else None
        if "inputs" in self.document:
            return {"outputs": columns if only is None else only}
        _require_one_batch_size(outputs)
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        return {"predictions": list(rows) if only is None else only}

    def _rows(self, name: str) -> list[bytes]:
        rows = self.document["instances"]
        if not isinstance(rows, list):
            raise ApiError(f"{_shown(self.document)} Expecting 'instances' to be an list/array")
        if not rows:
            raise ApiError(f"{_shown(self.document)} No values in 'instances' array")
        named, shape, texts = _is_named(rows[0]), None, []
        for index, row in enumerate(rows):
            if _is_named(row) != named:
                mixed = "object but got list" if named else "value/list but got object"
                raise ApiError(f"Expecting {mixed} at item {index} of input list")
            for key, value in (row or {name: None}).items() if named else [(name, row)]:
                try:
                    if key != name:
                        raise ApiError(f"JSON object: does not have named input: {key}")
                    shape = _shape(value) if shape is None else shape
                    texts += _flatten(value, shape)
                except ApiError as error:
                    raise ApiError(
                        f"Failed to process element: {index}{f' key: {key}' * named} of "
                        f"'instances' list. Error: INVALID_ARGUMENT: {error}"
                    ) from None
        return texts


def _parse_json(body: bytes) -> Any:
    # Bytes that are not UTF-8 go through to the model, and what follows the value is ignored.
    text = body.decode("utf-8-sig", "surrogateescape")
    start = len(text) - len(text.lstrip(" \t\r\n"))
    if start == len(text):
        raise ApiError("JSON Parse error: The document is empty")
    try:
        return json.JSONDecoder().raw_decode(text, start)[0]
    except json.JSONDecodeError as error:
        raise ApiError(f"JSON Parse error: {error.msg} at offset: {error.pos}") from None
    except (RecursionError, ValueError):
        raise ApiError(
            "JSON Parse error: Too deep a value or too long a number at offset: 0"
        ) from None


def _shown(value: Any) -> str:
    shown = ""
    for piece in json.JSONEncoder().iterencode(value):
        shown += piece
        if len(shown) > SHOWN_CHARACTERS:
            return f"JSON Value: {shown[:SHOWN_CHARACTERS]}..."
    return f"JSON Value: {shown}"


def _is_base64(value: Any) -> bool:
    return isinstance(value, dict) and list(value) == ["b64"] and isinstance(value["b64"], str)


def _is_named(value: Any) -> bool:
    return isinstance(value, dict) and not _is_base64(value)


def _shape(value: Any) -> list[int]:
    shape: list[int] = []
    while isinstance(value, list) and len(shape) < MAX_NESTING:
        shape.append(len(value))
        value = value[0] if value else None
    return shape


def _flatten(value: Any, shape: list[int]) -> list[bytes]:
    if not isinstance(value, list):
        if shape:
            raise ApiError(f"{_shown(value)} found at incorrect level: expected a list")
        return [_text(value)]
    if not shape:
        raise ApiError("Encountered list at unexpected level: expected a string")
    if len(value) != shape[0]:
        raise ApiError(f"Encountered list at unexpected size: {len(value)} expected: {shape[0]}")
    return [text for item in value for text in _flatten(item, shape[1:])]


def _text(value: Any) -> bytes:
    try:
        if _is_base64(value):
            return base64.b64decode(value["b64"] + "=" * (-len(value["b64"]) % 4), validate=True)
        if isinstance(value, str):
            return value.encode("utf-8", "surrogateescape")
    except (binascii.Error, ValueError):
        cause = "Unable to base64 decode" if _is_base64(value) else "Invalid surrogate pair"
        raise ApiError(f"{cause}: {_shown(value)}") from None
    kind = _TYPE_NAMES.get(type(value), str(value))
    raise ApiError(f"{_shown(value)} Type: {kind} is not of expected type: string")


def _listed(name: str, array: np.ndarray) -> Any:
    def write(text: bytes) -> Any:
        if name.endswith("_bytes"):
            return {"b64": base64.b64encode(text).decode()}
        return text.decode(errors="replace")

    if array.dtype == object:
        array = np.array([write(text) for text in array.flat], object).reshape(array.shape)
    elif array.dtype == np.float32:
        array = array.astype(str).astype(float)  # 0.1, and not 0.10000000149011612.
    return array.tolist()


def _require_one_batch_size(outputs: Mapping[str, np.ndarray]) -> None:
    size = None
    for name, array in outputs.items():
        if not array.ndim:
            raise ApiError(f"Tensor name: {name} has no shape information ")
        size = len(array) if size is None else size
        if len(array) != size:
            raise ApiError(
                f"Tensor name: {name} has inconsistent batch size: {len(array)} expecting: {size}"
            )
