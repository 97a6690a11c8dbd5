"""Dropout on the attention weights and on the feed-forward block's activations."""

import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from t2t_keras.layers.attention import plain_attention
from t2t_keras.layers.basic import FeedForward
from t2t_keras.layers.dropout import Dropout, derive_key
from t2t_keras.layers.flash import flash_attention
from t2t_keras.layers.local import local_attention
from t2t_keras.layers.visibility import Visibility

LENGTH, RATE = 20, 0.25


def assert_is_dropout_of(whole, dropped):
    kept, nonzero = dropped != 0, whole != 0
    np.testing.assert_allclose(dropped, whole * kept / (1 - RATE), atol=1e-5)
    assert 1 - kept[nonzero].mean() == pytest.approx(RATE, abs=0.04)


@pytest.mark.parametrize("kernel", [plain_attention, flash_attention, local_attention])
def test_a_kernel_drops_weights_after_the_softmax_and_has_their_gradient(kernel, monkeypatch):
    monkeypatch.setattr("t2t_keras.layers.flash.TILE", 10)
    query, key, value, d_output = (
        tf.constant(x)
        for x in np.random.default_rng(0).normal(size=(4, 3, 2, LENGTH, 4)).astype("f")
    )
    identity, segments = tf.eye(LENGTH, batch_shape=[3, 2]), tf.ones([3, LENGTH], tf.int32)
    whole = Visibility(segments, segments, window=5)

    def dropping():
        return dataclasses.replace(whole, dropout=Dropout(RATE, derive_key(1)))

    dropped = kernel(query, key, identity, dropping()).numpy()
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([query, key, value])
        weights = plain_attention(query, key, identity, whole)
        expected = (weights * (dropped != 0) / (1 - RATE)) @ value
        found = kernel(query, key, value, dropping())
    assert_is_dropout_of(weights.numpy(), dropped)
    assert ((dropped[..., :10, :10] == 0) != (dropped[..., 10:, 10:] == 0)).any()
    gradients = (tape.gradient(y, [query, key, value], d_output) for y in (found, expected))
    np.testing.assert_allclose(*gradients, atol=1e-5)


@pytest.mark.slow
def test_flash_attention_drops_the_same_weights_under_xla(monkeypatch):
    monkeypatch.setattr("t2t_keras.layers.flash.TILE", 10)
    x, segments = (
        tf.random.stateless_normal([1, 2, LENGTH, 4], [0, 0]),
        tf.ones([1, LENGTH], "int32"),
    )

    def gradient(x, key):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = flash_attention(x, x, x, Visibility(segments, segments, dropout=Dropout(RATE, key)))
        return tape.gradient(y, x, x)

    compiled = tf.function(gradient, jit_compile=True)
    np.testing.assert_allclose(compiled(x, derive_key(1)), gradient(x, derive_key(1)), atol=1e-4)


def test_activations_are_dropped_after_the_gate():
    block = FeedForward(32, 32, gated=True)
    block.outer.kernel.assign(np.eye(32))
    x = np.random.default_rng(0).normal(size=(100, 32)).astype(np.float32)
    assert_is_dropout_of(block(x).numpy(), block(x, dropout=Dropout(RATE, derive_key(1))).numpy())


def test_a_branch_has_masks_of_its_own_and_leaves_the_others_as_they_were():
    ones, dropout = tf.ones([20_000]), Dropout(0.5, derive_key(1))
    dropout.branch(0.1)
    masks = [dropout(ones), dropout.branch(0.5)(ones), dropout.branch(0.5)(ones), dropout(ones)]
    np.testing.assert_array_equal(masks[0], Dropout(0.5, derive_key(1))(ones))
    assert np.abs(np.corrcoef(masks) - np.eye(4)).max() < 0.03
