import numpy as np
import pytest
import tensorflow as tf

from t2t_keras.config.training import HardwareConfig, TrainingConfig
from t2t_keras.model.weights import read_variables
from t2t_keras.training.step import TrainStep
from tests import tiny
from tests.layers.paper import Paper, softmax

START = 2
LENGTHS = np.array([8, 2, 5, 7, 3, 1, 0, 0])


def make_update():
    real = (np.arange(8) < LENGTHS[:, None]).astype(np.int32)
    update = {}
    for seed, side in enumerate(("source", "target")):
        update[side] = np.random.default_rng(seed).integers(4, 30, real.shape, np.int32) * real
        update[f"{side}_segments"] = real
        update[f"{side}_positions"] = np.arange(8, dtype=np.int32) * real
    return update


def make_step(dropout=0.0, attention="plain", hardware=None, **training):
    return TrainStep(
        tiny.architecture(num_layers=1, dropout=dropout, attention=attention),
        START,
        TrainingConfig(**{"learning_rate": 0.01, "warmup_steps": 0} | training),
        HardwareConfig(**hardware or {}),
        tf.distribute.get_strategy(),
    )


def losses(step, count=8):
    return [step(make_update(), number).loss for number in range(count)]


@pytest.fixture(scope="module")
def plain_losses():
    return losses(make_step())


def test_the_loss_is_the_mean_over_all_tokens_and_not_a_mean_of_means():
    step, update = make_step(hardware={"micro_batch_tokens": 16}), make_update()
    paper, terms = Paper(read_variables(step.weights), step.model.config.decoder), []
    for source, target, length in zip(
        update["source"], update["target"], LENGTHS[:6], strict=False
    ):
        logits = paper.logits(source[:length], [START, *target[: length - 1]])
        smoothed = np.eye(30)[target[:length]] * 0.9 + 0.1 / 30
        terms += list(-(smoothed * np.log(softmax(logits))).sum(1))
    assert len(list(step.micro_batches(update))) == 3
    assert step(update, 0).loss == pytest.approx(np.mean(terms), rel=1e-5)


@pytest.mark.parametrize(
    "settings, tolerance",
    [
        ({"consistency": 2.0}, 1e-4),  # Without dropout the two passes agree.
        ({"hardware": {"precision": "mixed_bfloat16"}}, 0.1),
        ({"hardware": {"precision": "mixed_float16"}}, 0.02),
    ],
    ids=str,
)
def test_other_arithmetic_trains_alike(plain_losses, settings, tolerance):
    assert plain_losses[-1] < plain_losses[0] - 0.5
    np.testing.assert_allclose(losses(make_step(**settings)), plain_losses, atol=tolerance)


def test_an_overflow_skips_the_update_and_halves_the_scale():
    step = make_step(hardware={"precision": "mixed_float16"})
    step.optimizer_variables["loss_scale/scale"].assign(2.0**40)
    before = read_variables(step.weights | step.optimizer.variables)
    result = step(make_update(), 0)
    assert np.isfinite(result.loss) and not np.isfinite(result.gradient_norm)
    np.testing.assert_equal(read_variables(step.weights | step.optimizer.variables), before)
    assert float(step.loss_scale.value()) == 2.0**39


def test_clipping_bounds_the_norm_of_the_summed_gradient():
    step = make_step(clip_norm=0.01, hardware={"micro_batch_tokens": 16})
    assert step(make_update(), 0).gradient_norm > 0.1
    moments = [v for name, v in step.optimizer.variables.items() if name.startswith("adam/m/")]
    assert float(tf.linalg.global_norm(moments)) == pytest.approx(0.1 * 0.01, rel=1e-3)


def test_consistency_adds_to_the_loss_where_dropout_makes_the_passes_differ():
    result = make_step(dropout=0.3, consistency=2.0, label_smoothing=0.0)(make_update(), 0)
    assert result.loss > result.cross_entropy + 0.1


@pytest.mark.parametrize("settings", [{"dropout": 0.3}, {"token_dropout": 0.3}], ids=str)
def test_dropout_differs_by_step_and_repeats_for_the_same_step(settings):
    step = make_step(learning_rate=0.0, **settings)
    first, second, again = (step(make_update(), number).loss for number in (0, 1, 0))
    assert first == again != second


def test_the_whole_update_compiles_under_xla_with_static_shapes():
    """What a TPU asks of it, which compiles all that `strategy.run` is given."""
    step, update = make_step(dropout=0.1), make_update()
    (batch,) = step.micro_batches(update)

    @tf.function(jit_compile=True, autograph=False)
    def whole(batch):
        step._accumulate_on_replica(batch, tf.constant([1, 0, 0]), tf.fill([2], 26.0))
        return step._finish_on_replica(tf.constant(0), tf.constant(1.0))

    program = whole.experimental_get_compiler_ir(batch)("hlo")
    assert tf.int32 not in {variable.dtype for variable in step.optimizer_variables.values()}
    assert "<=" not in program and "set-dimension-size" not in program
    assert float(whole(batch)[0]) == pytest.approx(make_step(dropout=0.1)(update, 0).loss, rel=1e-5)
