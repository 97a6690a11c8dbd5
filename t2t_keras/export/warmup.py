"""The requests that TF Serving runs before it takes traffic.

They are `PredictionLog` messages. The few fields are written here because the package that
defines them, tensorflow-serving-api, would tie us to one version of TensorFlow.
"""

from collections.abc import Iterable
from pathlib import Path

import tensorflow as tf

from t2t_keras.storage.exports import EXTRA

BATCHES = (["Hello."], ["A short sentence.", "Here is another one, which is a little longer."])


def write_warmup(folder: Path, signatures: Iterable[str]) -> None:
    with tf.io.TFRecordWriter(str(folder / EXTRA / "tf_serving_warmup_requests")) as writer:
        for signature in signatures:
            for batch in BATCHES:
                writer.write(_prediction_log(signature, batch))


def _prediction_log(signature: str, batch: list[str]) -> bytes:
    model_spec = _field(3, signature.encode())  # signature_name
    text = _field(1, b"text") + _field(2, tf.make_tensor_proto(batch).SerializeToString())
    request = _field(1, model_spec) + _field(2, text)  # model_spec, inputs
    return _field(6, _field(1, request))  # predict_log.request


def _field(number: int, content: bytes) -> bytes:
    """A length-delimited field of a protocol buffer."""
    header, size = bytearray([number << 3 | 2]), len(content)
    while size > 0x7F:
        header.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*header, size]) + content
