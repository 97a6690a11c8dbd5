"""What a Keras user takes for granted."""

import keras
import numpy as np
import pytest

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
