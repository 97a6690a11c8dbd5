"""What a Keras user takes for granted."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from t2t_keras import SmoothedCrossEntropy, Transformer, UserError
from t2t_keras.layers.basic import FeedForward, LayerNorm, Linear
from t2t_keras.layers.embeddings import Embedding
from t2t_keras.layers.multi_head import MultiHeadAttention
from t2t_keras.layers.stacks import Decoder, Encoder, TransformerLayer
from tests import tiny

pytestmark = pytest.mark.filterwarnings("error:.*mask")
STACK = tiny.architecture(num_layers=1).encoder
IDS, PADDED = np.array([[5, 9, 7]]), np.array([[5, 9, 7, 0, 0]])


@pytest.mark.parametrize("embedding", [keras.layers.Embedding, Embedding])
@pytest.mark.parametrize(
    "apply",
    [
        lambda x: Encoder(STACK)(FeedForward(16, 4)(LayerNorm(16, 1e-6)(Linear(16, 16)(x)))),
        lambda x: Decoder(STACK)(x, memory=Encoder(STACK)(x)),
        lambda x: TransformerLayer(STACK)(x),
        lambda x: TransformerLayer(STACK, 16)(x, x),
        lambda x: MultiHeadAttention(16, 2, 8, 8)(x),
        lambda x: MultiHeadAttention(16, 2, 8, 8)(x, x),
    ],
)
def test_layers_obey_a_mask_and_pass_it_on(apply, embedding):
    ids = keras.Input([None], dtype="int32")
    states = apply(embedding(30, 16, mask_zero=True)(ids))
    model = keras.Model(ids, keras.layers.GlobalAveragePooling1D()(states))
    np.testing.assert_allclose(model(PADDED), model(IDS), atol=1e-5)


def test_a_functional_model_has_a_summary_and_is_saved_with_its_masks(tmp_path, capsys):
    ids = keras.Input([None], dtype="int32")
    x = keras.layers.Embedding(30, 16, mask_zero=True)(ids)
    model = keras.Model(ids, Decoder(STACK)(x, memory=Encoder(STACK)(x)))
    model.summary(line_length=200)
    assert capsys.readouterr().out.count("(None, None, 16)") == 3
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(loaded.predict(PADDED, verbose=0)[:, :3], model(IDS), atol=1e-5)


def test_the_transformer_is_a_layer_of_a_functional_model():
    inputs = {side: keras.Input([None], dtype="int32", name=side) for side in ("source", "target")}
    model = keras.Model(inputs, Transformer(tiny.architecture(num_layers=1))(inputs))
    assert model.output_shape == (None, None, 30)
    found, expected = (model({"source": ids, "target": ids}) for ids in (PADDED, IDS))
    np.testing.assert_allclose(found[:, :3], expected, atol=1e-5)


@pytest.mark.parametrize("kind", [TransformerLayer, Encoder, Decoder])
def test_dropout_follows_the_training_of_an_outer_model(kind):
    x = np.random.default_rng(0).normal(size=(2, 3, 16))
    model = keras.Sequential([keras.Input([3, 16]), kind(STACK)])
    np.testing.assert_array_equal(model(x), model(x, training=False))
    assert not np.allclose(model(x, training=True), model(x))


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


REAL = np.array([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]]) > 0
# Every query sees the first key, as Keras leaves it open what one gets that sees none.
SOME = (normal(2, 2, 5, 5) > 0) | (np.arange(5) == 0)


@pytest.mark.parametrize("kernel", ["plain", "flash"])
@pytest.mark.parametrize(
    "masks",
    [
        {"attention_mask": SOME[:, 0]},
        {"attention_mask": SOME},
        {"attention_mask": SOME[0, 0].astype("int32")},
        {"attention_mask": REAL[:, None], "use_causal_mask": True},
        {"use_causal_mask": True},
        {"value_mask": REAL, "key_mask": SOME[:, 0, 0]},
        {"query_mask": REAL, "key_mask": REAL, "attention_mask": SOME[:, 1]},
    ],
    ids=" ".join,
)
def test_mask_arguments_mean_what_they_do_in_keras(masks, kernel, monkeypatch):
    monkeypatch.setattr("t2t_keras.layers.flash.TILE", 3)
    x, memory = normal(2, 5, 12), normal(2, 5, 12)[::-1]
    ours = MultiHeadAttention(12, num_heads=2, d_k=3, d_v=4, kernel=kernel)
    theirs = keras.layers.MultiHeadAttention(2, key_dim=3, value_dim=4, use_bias=False)
    theirs(x, memory)
    pairs = zip(ours.get_weights(), theirs.weights, strict=True)
    theirs.set_weights([array.reshape(weight.shape) for array, weight in pairs])
    used = masks.get("query_mask", np.ones((2, 5)))[:, :, None]
    for found, seen in ((ours(x, memory, **masks), memory), (ours(x, **masks), x)):
        np.testing.assert_allclose(found, theirs(x, seen, **masks) * used, atol=1e-5)


def test_a_language_model_has_a_tied_head_and_no_dead_weights(tmp_path):
    ids, embedding = keras.Input([None], dtype="int32"), Embedding(30, 16, mask_zero=True)
    decoder = Decoder(STACK)
    model = keras.Model(ids, embedding.logits(decoder(embedding(ids))))
    assert model.output_shape == (None, None, 30)
    assert model.count_params() == 30 * 16 + Encoder(STACK).count_params()
    with tf.GradientTape() as tape:
        logits = model(PADDED)
    assert all(each is not None for each in tape.gradient(logits, model.trainable_weights))
    np.testing.assert_array_equal(logits._keras_mask, PADDED > 0)
    expected = decoder(embedding(IDS)).numpy() @ embedding.table.numpy().T
    np.testing.assert_allclose(logits[:, :3], expected, atol=1e-5)

    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert loaded.count_params() == model.count_params()
    np.testing.assert_allclose(loaded(PADDED), logits, atol=1e-6)
    with pytest.raises(UserError, match="built without a memory"):
        decoder(normal(1, 3, 16), memory=normal(1, 3, 16))


def test_a_file_whose_decoders_all_hold_cross_attention_gives_what_it_gave():
    """Saved by commit 55b8509, with one decoder that gets a memory and one that gets none."""
    model = keras.saving.load_model(tiny.ROOT / "tests" / "layers" / "two_decoders.keras")
    expected = [1.4017838, -0.8904822, -1.0010796, 0.4897780]
    np.testing.assert_allclose(model(np.array([[5, 2, 7, 0]]))[0, 2], expected, atol=1e-5)


def test_the_loss_is_that_of_keras_over_the_real_labels():
    model = Transformer(tiny.architecture(num_layers=1))
    inputs, labels = {"source": PADDED, "target": PADDED}, np.array([[9, 7, 0, 0, 0]])
    theirs = keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.2)
    expected = theirs(np.eye(30)[[9, 7]], model(inputs).numpy()[0, :2])
    model.compile(loss=SmoothedCrossEntropy(0.2))
    assert model.evaluate(inputs, labels, verbose=0) == pytest.approx(float(expected), rel=1e-5)


def test_another_back_end_gets_one_line(cli, monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    status, _, err = cli("train", "--flagfile=quickstart")
    assert (status, err.count("\n")) == (2, 1)
    assert "on jax" in err
    monkeypatch.setattr("keras.backend.backend", lambda: "torch")
    with pytest.raises(UserError, match="KERAS_BACKEND=tensorflow"):
        Encoder(STACK)
