"""The signatures of a SavedModel that no engine can run, loaded as TF Serving loads them.

That is one with a plug-in's part, or one that t2t-keras did not write.
"""

import time
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401  It registers the tokeniser's ops.
from google.protobuf.json_format import MessageToDict

from t2t_keras.base.errors import UserError
from t2t_keras.export.warmup import BATCHES
from t2t_keras.server.errors import ApiError
from t2t_keras.server.scheduler import Job, current_job
from t2t_keras.server.signatures import Outputs

LONGEST_SECONDS = 3600
HTTP_STATUS = {
    tf.errors.INVALID_ARGUMENT: 400,
    tf.errors.FAILED_PRECONDITION: 400,
    tf.errors.OUT_OF_RANGE: 400,
    tf.errors.NOT_FOUND: 404,
    tf.errors.RESOURCE_EXHAUSTED: 429,
    tf.errors.UNIMPLEMENTED: 501,
    tf.errors.UNAVAILABLE: 503,
    tf.errors.DEADLINE_EXCEEDED: 504,
}


class GraphSignatures:
    def __init__(self, folder: Path) -> None:
        """Load it and run each signature once, as the first run of a graph takes seconds."""
        self.session = tf.compat.v1.Session(graph=tf.Graph())
        try:
            with self.session.graph.as_default():
                loaded = tf.compat.v1.saved_model.load(self.session, ["serve"], str(folder))
            self.metadata = {name: _as_json(each) for name, each in loaded.signature_def.items()}
            self.signatures = {
                name: self.metadata[name]
                for name, each in loaded.signature_def.items()
                if [tensor.dtype for tensor in each.inputs.values()] == [tf.string]
            }
            for name in self.signatures:
                self.run(name, [text.encode() for text in BATCHES[0]])
        except Exception as error:  # Which one depends on the file that is missing or cut.
            cause = " ".join(str(getattr(error, "message", error)).split())[:200]
            raise UserError(f"{folder} does not load ({cause}): export it again.") from None
        if not self.signatures:
            raise UserError(f"{folder} has no signature with one text input: give an export.")

    def input_name(self, signature: str) -> str:
        if signature not in self.signatures:
            raise ApiError(f'Serving signature name: "{signature}" not found in signature def')
        return next(iter(self.signatures[signature]["inputs"]))

    def run(self, signature: str, texts: list[bytes]) -> Outputs:
        job = current_job.get(Job())
        job.has_started, seconds = True, min(job.deadline - time.monotonic(), LONGEST_SECONDS)
        tensors = self.signatures[signature]
        feed = {each["name"]: np.array(texts, object) for each in tensors["inputs"].values()}
        fetches = {name: each["name"] for name, each in sorted(tensors["outputs"].items())}
        options = tf.compat.v1.RunOptions(timeout_in_ms=max(1, int(seconds * 1000)))
        try:
            outputs = self.session.run(fetches, feed, options=options)
        except tf.errors.OpError as error:
            # Python wraps the graph's own message in a trace of where the op was made.
            root = error.__context__ if isinstance(error.__context__, tf.errors.OpError) else error
            raise ApiError(root.message, HTTP_STATUS.get(error.error_code, 500)) from None
        return {
            name: np.asarray(value, object if isinstance(value, bytes) else None)
            for name, value in outputs.items()
        }


def _as_json(signature: Any) -> dict[str, Any]:
    return MessageToDict(
        signature, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )
