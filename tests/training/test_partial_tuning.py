"""--freeze and --lora_rank."""

import numpy as np
import pytest
import tensorflow as tf

from t2t_keras.base.errors import UserError
from t2t_keras.config.model import ModelConfig
from t2t_keras.config.training import HardwareConfig, TrainingConfig
from t2t_keras.model.weights import assign_variables, read_variables, weight_shapes
from t2t_keras.training.architecture import check_frozen, is_frozen
from t2t_keras.training.step import TrainStep
from tests import tiny
from tests.training.test_step import START, make_update


def make_step(*freeze, layers=1, **training):
    model = ModelConfig(freeze=freeze)
    return TrainStep(
        tiny.architecture(num_layers=layers, dropout=0.0),
        START,
        TrainingConfig(**{"learning_rate": 0.01, "warmup_steps": 0} | training),
        HardwareConfig(),
        tf.distribute.get_strategy(),
        lambda name: is_frozen(name, model),
    )


def products(step):
    """The shapes of the matrix products in the forward and backward pass."""
    (batch,) = step.micro_batches(make_update())
    batch = {name: array[0] for name, array in batch.items()}
    key, tokens = np.zeros(4, np.int32), np.float32([26, 26])
    traced = step._add_gradients.get_concrete_function(batch, key, tokens)
    return [
        tuple(op.outputs[0].shape) for op in traced.graph.get_operations() if op.type == "MatMul"
    ]


def test_lower_layers_freeze_with_what_lies_below_them():
    shapes = weight_shapes(tiny.architecture(tied=False, norm="pre", positions="relative"))
    model = ModelConfig(freeze=("encoder:2", "decoder:1"))
    free = {"/".join(name.split("/")[:2]) for name in shapes if not is_frozen(name, model)}
    norms = {"encoder/final_norm", "decoder/final_norm"}
    assert free == {"target_embedding", "output_embedding", "decoder/1", *norms}


@pytest.mark.parametrize(
    "freeze, message",
    [
        (["encoder:0"], "as in encoder:3"),
        (["decoder"], "as in encoder:3"),
        (["decoder:3"], "past the decoder's 2 layers"),
        (["embeddings", "encoder", "decoder:2"], "leaves no weight to train"),
    ],
)
def test_what_cannot_be_frozen_is_refused(freeze, message):
    with pytest.raises(UserError, match=message):
        check_frozen(tiny.architecture(), ModelConfig(freeze=freeze))


@pytest.mark.slow
def test_frozen_lower_layers_add_only_their_forward_products():
    alone = products(make_step("embeddings"))
    above_frozen = products(make_step("embeddings", "encoder:1", layers=2))
    above_free = products(make_step("embeddings", layers=2))
    # The two layers have 6 and 10 kernels. Each takes one product, or three if it learns.
    assert len(above_free) - len(alone) == 3 * (6 + 10)
    assert len(above_frozen) - len(alone) == 6 + 3 * 10


@pytest.mark.slow
def test_low_rank_steps_follow_the_full_gradient_without_forming_it():
    sgd = {"optimizer": "sgd", "learning_rate": 0.5}
    low, full, name = (
        make_step(lora_rank=2, **sgd),
        make_step(**sgd),
        "encoder/0/feed_forward/inner",
    )
    assert (16, 24) in products(full) and (16, 24) not in products(low)
    factors = [low.optimizer_variables[f"lora/{name}/kernel/{each}"] for each in "ab"]
    start = read_variables(low.weights)[f"{name}/kernel"]
    for number in range(3):
        before, (a, b) = read_variables(low.weights), (each.numpy() for each in factors)
        assign_variables(full.weights, before)
        assert low(make_update(), number).loss == pytest.approx(full(make_update(), number).loss)
        descent = full.weights[f"{name}/kernel"].numpy() - before[f"{name}/kernel"]
        np.testing.assert_allclose(factors[0], a + descent @ b.T, atol=1e-6)  # The chain rule.
        np.testing.assert_allclose(factors[1], b + a.T @ descent, atol=1e-6)
    change = low.weights[f"{name}/kernel"].numpy() - start
    np.testing.assert_allclose(change, factors[0] @ factors[1], atol=1e-6)
    assert np.linalg.matrix_rank(change, 1e-5) == 2
