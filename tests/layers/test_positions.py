import numpy as np
import pytest
import tensorflow as tf

from t2t_keras.layers.attention import plain_attention
from t2t_keras.layers.flash import flash_attention
from t2t_keras.layers.local import local_attention
from t2t_keras.layers.positions import RelativePositions, RotaryPositions
from t2t_keras.layers.visibility import Visibility
from tests import tiny
from tests.layers import kernel_checks

STACK = tiny.architecture().encoder


def test_rotary_is_a_product_with_a_complex_number():
    heads = np.random.default_rng(0).normal(size=(1, 2, 5, 8)).astype(np.float32)
    positions = np.array([0, 1, 2, 0, 40])
    turns = np.exp(1j * positions[:, None] / 10000 ** (np.arange(4) / 4))
    expected = (heads[..., :4] + 1j * heads[..., 4:]) * turns
    found = RotaryPositions(STACK, False).rotate(tf.constant(heads), positions[None, None])
    np.testing.assert_allclose(found, np.concatenate([expected.real, expected.imag], -1), atol=1e-5)


@pytest.mark.parametrize(
    ("causal", "buckets"),
    [
        (False, {0: 0, -7: 7, -8: 8, -11: 8, -12: 9, -90: 14, -91: 15, -999: 15, 1: 17, 999: 31}),
        (True, {0: 0, 5: 0, -15: 15, -18: 16, -19: 17, -112: 30, -113: 31, -999: 31}),
    ],
)
def test_relative_buckets_are_exact_nearby_and_widen_up_to_128(causal, buckets):
    scheme = RelativePositions(STACK, causal)
    scheme.table.assign(np.arange(32.0)[:, None] * [1, -1])
    expected = np.array(list(buckets.values())) * [[1], [-1]]
    np.testing.assert_array_equal(scheme.bias(tf.constant(list(buckets))), expected)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("kernel", [flash_attention, local_attention])
def test_each_kernel_gives_the_plain_ones_output_and_gradient_of_the_bias(
    kernel, compiled, monkeypatch
):
    monkeypatch.setattr("t2t_keras.layers.flash.TILE", 8)
    query, key, value, d_output, segments, _ = kernel_checks.inputs(23, 23)
    real = tf.cast(segments > 0, tf.float32)[:, None, :, None]

    def run(kernel, bias):
        with tf.GradientTape() as tape:
            tape.watch(bias)
            visibility = Visibility(segments, segments, window=4, distance_bias=bias)
            output = kernel(query, key, value, visibility) * real
        return output, tf.convert_to_tensor(tape.gradient(output, bias, d_output))

    bias = tf.random.stateless_normal([2, 45], [0, 0])
    found = (tf.function(run, jit_compile=True) if compiled else run)(kernel, bias)
    for ours, plain in zip(found, run(plain_attention, bias), strict=True):
        assert np.abs(plain).max() > 0.5
        np.testing.assert_allclose(ours, plain, atol=1e-4)
