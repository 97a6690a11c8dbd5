import keras
import numpy as np
import pytest

from t2t_keras import SmoothedCrossEntropy, StackConfig, Transformer, TransformerConfig
from t2t_keras.model.weights import named_variables, read_variables
from t2t_keras.training.schedule import PaperSchedule
from tests import tiny
from tests.layers.paper import Paper

SOURCE, TARGET = [5, 9, 7, 3], [2, 11, 12, 13, 14]


def logits(model, source=SOURCE, target=TARGET, **more):
    inputs = {"source": source, "target": target} | more
    return model({name: np.array([row], np.int32) for name, row in inputs.items()})[0].numpy()


@pytest.fixture(scope="module")
def model():
    return tiny.random_model(tiny.architecture())


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"norm": "pre"},
        {"d_k": 3, "d_v": 5},
        {"tied": False, "positions": "learned"},
        {"gated": True, "rms_norm": True, "qk_norm": True},
    ],
    ids=str,
)
def test_the_model_computes_the_equations_of_the_paper(settings):
    config = tiny.architecture(**settings)
    model = tiny.random_model(config)
    expected = Paper(read_variables(named_variables(model)), config.decoder).logits(SOURCE, TARGET)
    np.testing.assert_allclose(logits(model), expected, atol=1e-4)


def test_decoder_cannot_see_later_tokens(model):
    first, second = logits(model), logits(model, target=[*TARGET[:3], 20, 21])
    np.testing.assert_array_equal(first[:3], second[:3])
    assert np.abs(first[3] - second[3]).max() > 0.01


@pytest.mark.parametrize("pad_id", [0, 29])
def test_padding_changes_nothing(pad_id):
    model = tiny.random_model(tiny.architecture(pad_id=pad_id))
    padded = logits(model, SOURCE + [pad_id] * 3, TARGET + [pad_id] * 2)
    np.testing.assert_allclose(padded[:5], logits(model), atol=1e-5)


@pytest.mark.parametrize("positions", ["sinusoidal", "relative", "rotary", "slopes"])
def test_packing_changes_nothing(positions, plugged_in):
    kernel = "near" if positions == "slopes" else "plain"
    model = tiny.random_model(tiny.architecture(positions=positions, attention=kernel))
    packed = logits(
        model,
        source=[8, 3, *SOURCE, 0],
        source_segments=[1, 1, 2, 2, 2, 2, 0],
        source_positions=[0, 1, 0, 1, 2, 3, 0],
        target=[2, 6, 4, *TARGET],
        target_segments=[1, 1, 1, 2, 2, 2, 2, 2],
        target_positions=[0, 1, 2, 0, 1, 2, 3, 4],
    )
    np.testing.assert_allclose(packed[:3], logits(model, [8, 3], [2, 6, 4]), atol=1e-5)
    np.testing.assert_allclose(packed[3:], logits(model), atol=1e-5)


@pytest.mark.parametrize(
    "shape, parameters",
    [({}, 63_045_632), ({"d_model": 1024, "d_ff": 4096, "num_heads": 16}, 214_171_648)],
    ids=["base", "big"],
)
def test_parameter_counts(shape, parameters):
    stack = StackConfig(vocab_size=37_000, **shape)
    with keras.StatelessScope(initialize_variables=False):  # Shapes alone, without the memory.
        assert (
            Transformer(TransformerConfig(encoder=stack, decoder=stack)).count_params()
            == parameters
        )


def test_tied_weights_are_the_same_variable(model):
    assert model.source_embedding.table is model.target_embedding.table
    assert model.output_embedding.table is model.target_embedding.table


@pytest.mark.parametrize("kind", ["dropout", "attention_dropout", "activation_dropout"])
def test_dropout_acts_in_training_alone(kind):
    model = Transformer(tiny.architecture(num_layers=1, **{"dropout": 0.0, kind: 0.3}))
    inputs = {"source": np.array([SOURCE]), "target": np.array([TARGET])}
    np.testing.assert_array_equal(model(inputs), model(inputs))
    assert not np.allclose(model(inputs, training=True), model(inputs, training=True))


def test_it_is_an_ordinary_keras_model(tmp_path):
    model = Transformer(tiny.architecture(num_layers=1))
    inputs = {"source": np.array([SOURCE] * 4), "target": np.array([TARGET] * 4)}
    model.compile(keras.optimizers.Adam(PaperSchedule(0.03, 5)), SmoothedCrossEntropy(0.1))
    history = model.fit(inputs, inputs["target"] + 1, epochs=30, verbose=0).history["loss"]
    assert history[-1] < history[0] / 3

    model.save(tmp_path / "model.keras")
    np.testing.assert_array_equal(
        logits(keras.saving.load_model(tmp_path / "model.keras")), logits(model)
    )
