"""Holds an attention kernel against the plain one."""

import numpy as np
import tensorflow as tf

from t2t_keras.layers.attention import plain_attention
from t2t_keras.layers.visibility import Visibility

BATCH, HEADS, D_K, D_V = 4, 2, 6, 3


def segments(length):
    """A full row, a padded one, a packed one and an empty one."""
    place = np.arange(length) / length
    rows = [place < 1, place < 0.6, np.select([place < 0.3, place < 0.5, place < 0.9], [1, 2, 3])]
    return tf.constant(np.array([*rows, place < 0], "int32"))


def inputs(q, k, spread=1):
    """Query, key, value, the output's gradient, and the segments of queries and keys."""
    random = np.random.default_rng(0)
    shapes = [(q, D_K, spread), (k, D_K, spread), (k, D_V, 1), (q, D_V, 1)]
    floats = [random.normal(0, scale, (BATCH, HEADS, n, d)) for n, d, scale in shapes]
    return [*(tf.constant(x, tf.float32) for x in floats), segments(q), segments(k)]


def with_gradients(kernel, causal=False, window=None):
    def run(query, key, value, d_output, query_segments, key_segments):
        with tf.GradientTape() as tape:
            tape.watch([query, key, value])
            visibility = Visibility(query_segments, key_segments, causal, window)
            output = kernel(query, key, value, visibility)
        assert output.shape.as_list() == d_output.shape.as_list()
        return [output, *tape.gradient(output, [query, key, value], d_output)]

    return run


def unknown_shapes(dtype="float32"):
    floats = [tf.TensorSpec([None, HEADS, None, d], dtype) for d in (D_K, D_K, D_V, D_V)]
    return [*floats, *[tf.TensorSpec([None, None], tf.int32)] * 2]


def in_a_loop(run):
    """The mean over two turns of a loop, as gradient accumulation takes it."""

    def looped(*arguments):
        stacked = [tf.stack([argument] * 2) for argument in arguments]

        def turn(index, sums):
            results = run(*(argument[index] for argument in stacked))
            return index + 1, [a + b / 2 for a, b in zip(sums, results, strict=True)]

        zeros = [tf.zeros_like(arguments[index]) for index in (3, 0, 1, 2)]
        return tf.while_loop(lambda index, _: index < 2, turn, (0, zeros))[1]

    return looped


MODES = {
    "unknown shapes": lambda run: tf.function(run, unknown_shapes()),
    "xla": lambda run: tf.function(run, jit_compile=True),
    "xla, in a loop, unknown shapes": lambda run: tf.function(
        in_a_loop(run), unknown_shapes(), jit_compile=True
    ),
}
HALF_PRECISIONS = [
    ("bfloat16", 0.06, "eager"),
    ("bfloat16", 0.06, "xla"),
    ("float16", 0.01, "eager"),
]


def assert_equals_plain(
    kernel, q, k, causal=False, window=None, mode="eager", dtype="float32", tolerance=2e-5, spread=1
):
    *floats, query_segments, key_segments = inputs(q, k, spread)
    # The output of a padding query, or of one that sees nothing, is never used.
    bias = Visibility(query_segments, key_segments, causal, window).bias().numpy()
    used = ((bias == 0).any(-1) & (query_segments.numpy()[:, None] > 0))[..., None]
    floats[3] *= used
    floats = [tf.cast(x, dtype) for x in floats]

    run = with_gradients(kernel, causal, window)
    run = run if mode == "eager" else MODES[mode](run)
    results = run(*floats, query_segments, key_segments)
    expected = with_gradients(plain_attention, causal, window)(
        *(tf.cast(x, tf.float32) for x in floats), query_segments, key_segments
    )
    for result, wanted, mask in zip(results, expected, [used, 1, 1, 1], strict=True):
        assert result.dtype == dtype
        result = tf.cast(result, tf.float32).numpy()
        assert np.isfinite(result).all()
        np.testing.assert_allclose(result * mask, wanted.numpy() * mask, atol=tolerance, rtol=0)


def assert_finite_with_nothing_to_see(kernel, dtype):
    *floats, query_segments, key_segments = inputs(40, 13, spread=5)
    floats = [tf.cast(x, dtype) for x in floats]
    for result in with_gradients(kernel, window=2)(*floats, query_segments, key_segments + 9):
        assert np.isfinite(result.numpy()).all()


def largest_tensor(kernel, length, window=None):
    """The most elements that a tensor of the forward or backward pass has, in loops too."""

    def sizes(graph):
        for op in graph.get_operations():
            assert "TensorList" not in op.type, "a loop keeps its intermediate values"
            yield from (tensor.shape.num_elements() or 0 for tensor in op.outputs)
            if "While" in op.type:
                yield from sizes(graph._get_function(op.get_attr("body").name).graph)

    run = tf.function(with_gradients(kernel, window=window))
    return max(sizes(run.get_concrete_function(*inputs(length, length)).graph))


def assert_survives_export(kernel, folder):
    def attend(query, key, value, unused, query_segments, key_segments):
        return kernel(query, key, value, Visibility(query_segments, key_segments, window=4))

    module = tf.Module()
    module.attend = tf.function(attend, unknown_shapes())
    tf.saved_model.save(module, str(folder))
    loaded = tf.saved_model.load(str(folder))
    np.testing.assert_allclose(
        loaded.attend(*inputs(23, 23))[0], attend(*inputs(23, 23))[0], 0, 1e-5
    )
