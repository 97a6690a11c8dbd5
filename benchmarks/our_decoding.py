"""Our SavedModel, run as TF Serving runs it: in a bare v1 Session, without XLA."""

from collections.abc import Iterator

import tensorflow as tf
import tensorflow_text  # noqa: F401  It registers the tokeniser's ops.
from text_rounds import translate_forever
from worker import Job, serve


def passes(job: Job) -> Iterator[int]:
    session = tf.compat.v1.Session(graph=tf.Graph())
    with session.graph.as_default():
        loaded = tf.compat.v1.saved_model.load(session, ["serve"], job["folder"])
    signature = loaded.signature_def["serving_default"]
    outputs = {name: tensor.name for name, tensor in signature.outputs.items()}

    def translate(texts: list[str]) -> list[str]:
        answer = session.run(outputs, {signature.inputs["text"].name: texts})
        return [text.decode() for text in answer["translation"]]

    return translate_forever(translate, job)


if __name__ == "__main__":
    serve(passes)
