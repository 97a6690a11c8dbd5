import keras
import numpy as np
import pytest
import tensorflow as tf

from t2t_keras.layers.basic import FeedForward, LayerNorm, Linear
from t2t_keras.layers.dropout import Dropout, derive_key
from t2t_keras.layers.embeddings import Embedding, LearnedPositions, SinusoidalPositions
from t2t_keras.layers.multi_head import MultiHeadAttention, ScaledDotProductAttention
from t2t_keras.layers.stacks import Decoder, Encoder, TransformerLayer
from t2t_keras.layers.visibility import Visibility
from tests import tiny
from tests.layers import paper

STACK = tiny.architecture().encoder


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def test_attention_is_equation_1():
    query, key, value = normal(1, 1, 3, 4), normal(1, 1, 5, 4), normal(1, 1, 5, 6)
    expected = paper.attention(query[0, 0], key[0, 0], value[0, 0])
    np.testing.assert_allclose(
        ScaledDotProductAttention()(query, key, value)[0, 0], expected, atol=1e-5
    )


def test_sine_is_on_even_dimensions_and_cosine_on_odd():
    table = SinusoidalPositions(32)(tf.range(300))
    np.testing.assert_allclose(table, paper.positional_encoding(300, 32), atol=1e-4)


@pytest.mark.parametrize("causal", [False, True])
def test_multi_head_attention_equals_that_of_keras(causal):
    x, memory = normal(2, 5, 12), normal(2, 5, 10)
    real = np.array([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])
    ours = MultiHeadAttention(12, num_heads=3, d_k=2, d_v=5, d_memory=10)
    theirs = keras.layers.MultiHeadAttention(3, key_dim=2, value_dim=5, use_bias=False)
    theirs(x, memory)
    pairs = zip(ours.get_weights(), theirs.weights, strict=True)
    theirs.set_weights([array.reshape(weight.shape) for array, weight in pairs])

    expected = theirs(x, memory, attention_mask=real[:, None] > 0, use_causal_mask=causal)
    visibility = Visibility(tf.ones([2, 5], tf.int32), tf.constant(real, tf.int32), causal)
    np.testing.assert_allclose(ours(x, memory, visibility=visibility), expected, atol=1e-5)


@pytest.mark.parametrize(
    "make, inputs",
    [
        (lambda: Linear(16, 3), [normal(2, 16)]),
        (lambda: LayerNorm(16, 0.5), [normal(2, 16)]),
        (lambda: FeedForward(16, 5, "gelu"), [normal(2, 3, 16)]),
        (lambda: Embedding(9, 4), [np.array([[1, 8]])]),
        (lambda: SinusoidalPositions(4), [np.arange(3)]),
        (lambda: LearnedPositions(5, 4), [np.arange(3)]),
        (lambda: ScaledDotProductAttention("flash"), [normal(1, 2, 3, 4)] * 3),
        (lambda: MultiHeadAttention(16, 2, 3, 5), [normal(2, 3, 16)]),
        (lambda: TransformerLayer(STACK), [normal(2, 3, 16)]),
        (lambda: Encoder(STACK), [normal(2, 3, 16)]),
        (lambda: Decoder(STACK, 8), [normal(2, 3, 16)]),
    ],
)
def test_a_layer_comes_back_from_its_config(make, inputs):
    layer = make()
    copy = keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(layer))
    copy.set_weights(layer.get_weights())
    np.testing.assert_array_equal(copy(*inputs), layer(*inputs))


def test_the_encoder_fits_into_a_functional_model():
    ids = keras.Input([None], dtype="int32")
    states = Encoder(STACK)(Embedding(30, 16)(ids))
    model = keras.Model(ids, keras.layers.Dense(2)(keras.layers.GlobalMaxPooling1D()(states)))
    assert model(np.ones((3, 7), np.int32)).shape == (3, 2)


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropped = Dropout(0.3, derive_key(1))(tf.ones([300, 400])).numpy()
    assert (dropped == 0).mean() == pytest.approx(0.3, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


def test_dropout_masks_are_independent_unless_key_and_call_are_the_same():
    ones, first = tf.ones([40_000]), Dropout(0.5, derive_key(1, 0))
    masks = [
        first(ones),
        first(ones),
        *(Dropout(0.5, derive_key(*k))(ones) for k in [(1, 1), (0, 1)]),
    ]
    assert np.abs(np.corrcoef(masks) - np.eye(4)).max() < 0.02
    assert abs(np.corrcoef(masks[0][1:], masks[0][:-1])[0, 1]) < 0.02
    np.testing.assert_array_equal(Dropout(0.5, derive_key(1, 0))(ones), masks[0])


def test_token_dropout_blanks_its_share_of_the_pieces():
    ids = Dropout(0.1, derive_key(1)).blank(tf.fill([200, 100], 7), 3).numpy()
    assert set(ids.flat) == {3, 7}
    assert (ids == 3).mean() == pytest.approx(0.1, abs=0.01)
