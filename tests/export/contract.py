"""What TF Serving asks of an export, in a bare v1 Session: contract.py VERSION_FOLDER

It imports nothing of ours, so that it also runs under the TensorFlow of the server's version.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401  It registers the tokeniser's ops.

# Of TF Text's ops that the server links, those that an export may use.
TEXT_OPS = {
    "NormalizeUTF8",
    "SentencepieceOp",
    "SentencepieceTokenizeOp",
    "SentencepieceDetokenizeOp",
    "WordpieceTokenizeWithOffsets",
}
JSON_TYPES = {tf.string, tf.bool, tf.float32, tf.int32}
PLAIN = [b"The dog sees the man.", b"Good morning!"]
HARD = [b"", b"  ", b"\xff\xfe\xc3", b"a\x00b", "🦜 %s\n<b>".encode(), b"the dog " * 300]


class Loaded:
    """As TF Serving has it, with no Python objects behind the graph."""

    def __init__(self, version):
        with tf.Graph().as_default():
            self.session = tf.compat.v1.Session()
            self.meta = tf.compat.v1.saved_model.load(self.session, ["serve"], str(version))
        self.names = [name for name in self.meta.signature_def if not name.startswith("__")]

    def __call__(self, texts, name="serving_default"):
        signature = self.meta.signature_def[name]
        outputs = {name: tensor.name for name, tensor in signature.outputs.items()}
        return self.session.run(outputs, {signature.inputs["text"].name: np.array(texts, object)})


def check_graph(loaded):
    """Only ops that the server links, no XLA, and types that REST can write."""
    graph = loaded.meta.graph_def
    nodes = [*graph.node, *(node for each in graph.library.function for node in each.node_def)]
    ops = {node.op for node in nodes} - {each.signature.name for each in graph.library.function}
    assert ops - set(dir(tf.raw_ops)) <= TEXT_OPS
    assert not [op for op in ops if "PyFunc" in op]
    assert not any(each.attr["_XlaMustCompile"].b for each in (*nodes, *graph.library.function))
    for signature in map(loaded.meta.signature_def.get, loaded.names):
        (text,) = signature.inputs.values()
        assert (text.dtype, tf.TensorShape(text.tensor_shape).as_list()) == (tf.string, [None])
        assert {tf.as_dtype(each.dtype) for each in signature.outputs.values()} <= JSON_TYPES


def check_batching(loaded, name):
    """The server joins requests, so no text may fail a batch or change its neighbour."""
    together, alone = loaded([PLAIN[0], *HARD], name), loaded(PLAIN[:1], name)
    for output, values in together.items():
        assert len(values) == 1 + len(HARD)
        if values.dtype == object:
            assert _texts(values[:1]) == _texts(alone[output])
            assert len(_texts(values)) > 1
        else:
            assert np.isfinite(values).all()
    assert {len(each) for each in loaded([], name).values()} == {0}
    assert {len(each) for each in loaded([b""], name).values()} == {1}


def check_threads(loaded):
    batches = [PLAIN, PLAIN[:1], HARD[:-1], PLAIN[::-1]] * 2
    with ThreadPoolExecutor(4) as pool:
        at_once = [_texts(each["translation"]) for each in pool.map(loaded, batches)]
    assert at_once == [_texts(loaded(batch)["translation"]) for batch in batches]


def _texts(values):
    """Without padding. Invalid UTF-8 would make the server's JSON invalid, and raises here."""
    return [text.decode() for text in values.flat if text]


if __name__ == "__main__":
    export = Loaded(Path(sys.argv[1]))
    check_graph(export)
    check_threads(export)
    for each in export.names:
        check_batching(export, each)
    print(*sorted(export.names))
