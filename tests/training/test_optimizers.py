import keras
import numpy as np
import pytest
import tensorflow as tf

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.config.training import TrainingConfig
from t2t_keras.training.adam import orthogonalize
from t2t_keras.training.optimizer import Optimizer

RATE = 0.01
SHAPES = {
    "target_embedding": (12, 8),
    "encoder/0/feed_forward/inner/kernel": (8, 24),
    "encoder/0/feed_forward/inner/bias": (24,),
    "encoder/0/feed_forward/outer/kernel": (24, 8),
    "decoder/0/feed_forward/inner/kernel": (8, 24),
}


def draw(seed):
    random = np.random.default_rng(seed)
    return {name: random.normal(size=shape).astype(np.float32) for name, shape in SHAPES.items()}


def new_weights():
    return {name: keras.Variable(x, name=name.replace("/", ".")) for name, x in draw(0).items()}


def moved(weights):
    return {name: weights[name].numpy() - start for name, start in draw(0).items()}


def moved_by_ours(**settings):
    weights = new_weights()
    optimizer = Optimizer(TrainingConfig(**settings), weights, keras.Model())
    for seed in range(1, 5):
        optimizer.apply(tf.nest.map_structure(tf.constant, draw(seed)), RATE)
    return moved(weights)


def moved_by(peer):
    weights = new_weights()
    peer.exclude_from_weight_decay(var_names=["bias"])
    for seed in range(1, 5):
        peer.apply([*map(tf.constant, draw(seed).values())], weights.values())
    return moved(weights)


@pytest.mark.parametrize(
    "settings, kind, arguments",
    [
        ({}, "Adam", {"beta_2": 0.98, "epsilon": 1e-9}),
        (
            {"adam_betas": "0.5,0.7", "weight_decay": 0.1},
            "Adam",
            {"beta_1": 0.5, "beta_2": 0.7, "epsilon": 1e-9, "weight_decay": 0.1},
        ),
        ({"optimizer": "adamw"}, "Adam", {"beta_2": 0.98}),
        ({"optimizer": "nadam"}, "Nadam", {"beta_2": 0.98}),
        ({"optimizer": "lion", "weight_decay": 0.5}, "Lion", {"weight_decay": 0.5}),
    ],
    ids=str,
)
def test_an_update_equals_that_of_keras_alone(settings, kind, arguments):
    ours = moved_by_ours(**settings)
    for name, theirs in moved_by(getattr(keras.optimizers, kind)(RATE, **arguments)).items():
        np.testing.assert_allclose(ours[name], theirs, atol=2e-6)


def test_muon_moves_matrices_as_that_of_keras_does_and_the_rest_as_adam():
    ours, adam = moved_by_ours(optimizer="muon"), moved_by_ours()
    theirs = moved_by(keras.optimizers.Muon(RATE, weight_decay=0, adam_weight_decay=0))
    for name, move in ours.items():
        if name.endswith("kernel"):  # The two polynomials differ in how they miss 1.
            assert np.corrcoef(move.ravel(), theirs[name].ravel())[0, 1] > 0.96
            assert move.std() == pytest.approx(theirs[name].std(), rel=0.25)
        else:
            np.testing.assert_array_equal(move, adam[name])


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16"])
@pytest.mark.parametrize("shape", [(32, 64), (64, 32)])
def test_orthogonalizing_keeps_the_singular_vectors_and_brings_each_value_near_1(shape, dtype):
    u, _, v = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    spectra = np.geomspace(1e3, 10, 32), np.geomspace(1e-6, 1e-8, 32), np.ones(32)
    matrices = np.float32([u * values @ v for values in spectra])
    for result in tf.cast(orthogonalize(tf.constant(matrices), dtype), tf.float32).numpy():
        inner = u.T @ result @ v.T
        np.testing.assert_allclose(np.diag(inner), 1, atol=0.3)
        assert np.abs(inner - np.diag(np.diag(inner))).max() < (1e-3 if dtype == "float32" else 0.3)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_rounding_does_not_blow_up_a_matrix_of_low_rank(dtype):
    pairs = np.zeros([500, 4, 4], np.float32)
    pairs[:, :2, :2], pairs[:, 2:, 2:] = 1, np.linspace(0, 1, 500)[:, None, None]
    result = tf.cast(orthogonalize(tf.constant([*pairs, 0 * pairs[0]]), dtype), tf.float32)
    assert np.linalg.svd(result, compute_uv=False).max() < 1.4


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: None, "must take learning_rate"),
        (lambda learning_rate: "sgd", "must return a Keras optimiser"),
        (lambda learning_rate: keras.optimizers.SGD(lambda: 0.1), "--learning_rate and --schedule"),
        (lambda learning_rate: keras.optimizers.SGD(use_ema=True), "use --average_checkpoints"),
        (
            lambda learning_rate: keras.optimizers.LossScaleOptimizer(keras.optimizers.SGD()),
            "use --precision=mixed_float16",
        ),
    ],
)
def test_an_optimiser_that_cannot_work_is_refused(make, message, monkeypatch):
    monkeypatch.setitem(plugins.PARTS["optimizer"], "mine", make)
    with pytest.raises(UserError, match=message):
        moved_by_ours(optimizer="mine")


@pytest.mark.parametrize("betas", ["0.9", "0.9,1", "a,b", "nan,0.9", "0.9,0.9,0.9", ""])
def test_adam_betas_are_two_numbers_below_1(betas):
    with pytest.raises(UserError, match="give two numbers"):
        TrainingConfig(adam_betas=betas)


def test_adam_betas_are_refused_where_they_would_do_nothing():
    with pytest.raises(UserError, match="sgd takes no --adam_betas"):
        TrainingConfig(optimizer="sgd", adam_betas="0.8,0.9")
