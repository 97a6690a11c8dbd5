"""The loss, the optimiser and the schedules, each against its equation or against Keras."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from t2t_keras.config.training import TrainingConfig
from t2t_keras.training.loss import divergence, smoothed_cross_entropy
from t2t_keras.training.optimizer import LossScale
from t2t_keras.training.schedule import PaperSchedule, decay, make_schedule
from t2t_keras.training.state import Budget, State

RANDOM = np.random.default_rng(0)


def test_loss_and_gradient_equal_those_of_keras_with_smoothed_labels():
    logits, labels = tf.constant(RANDOM.normal(0, 3, (6, 11)), tf.float32), tf.range(6)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(logits)
        ours, plain = smoothed_cross_entropy(logits, labels, 0.1)
        theirs = keras.losses.categorical_crossentropy(tf.one_hot(labels, 11), logits, True, 0.1)
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)
    np.testing.assert_allclose(
        tape.gradient(ours, logits), tape.gradient(theirs, logits), atol=1e-6
    )
    expected = keras.losses.sparse_categorical_crossentropy(labels, logits, from_logits=True)
    np.testing.assert_allclose(plain, expected, rtol=1e-5)


def test_divergence_is_the_mean_of_both_kl_divergences():
    first, second = RANDOM.normal(size=(2, 6, 11)).astype(np.float32)
    p, q = tf.nn.softmax(first), tf.nn.softmax(second)
    expected = (keras.losses.kl_divergence(p, q) + keras.losses.kl_divergence(q, p)) / 2
    np.testing.assert_allclose(divergence(first, second), expected, rtol=1e-4)


def test_the_loss_scale_halves_at_an_overflow_and_doubles_after_a_good_stretch(monkeypatch):
    monkeypatch.setattr(LossScale, "GROWTH_STEPS", 2)
    scale, seen = LossScale(enabled=True), []
    for finite in (True, False, True, True, True):
        scale.update(tf.constant(finite))
        seen.append(float(scale.value()) / LossScale.INITIAL)
    assert seen == [1, 0.5, 0.5, 1, 1]


@pytest.mark.parametrize("step", [1, 2, 3999, 4000, 4001, 100_000])
def test_the_default_schedule_is_equation_3_from_step_1(step):
    expected = 512**-0.5 * min(step**-0.5, step * 4000**-1.5)
    assert float(make_schedule(TrainingConfig(), 512)(step - 1)) == pytest.approx(
        expected, rel=1e-5
    )


def test_the_schedule_works_in_a_keras_optimizer():
    optimizer = keras.optimizers.Adam(PaperSchedule.for_model(512, 4000))
    copy = keras.optimizers.deserialize(keras.optimizers.serialize(optimizer))
    assert float(copy.learning_rate) == pytest.approx(512**-0.5 * 4000**-1.5)


def test_the_constant_schedule_stays():
    schedule = make_schedule(
        TrainingConfig(schedule="constant", learning_rate=2, warmup_steps=4), 8
    )
    assert [float(schedule(step)) for step in (0, 1, 3, 9999)] == [0.5, 1, 2, 2]


def test_the_linear_decay_follows_the_limit_that_comes_first():
    config = TrainingConfig(schedule="linear", train_steps=100, train_minutes=10, decay_share=0.5)
    budget = Budget(config, 1000, state := State())
    for state.step, state.seconds, factor in [(40, 60, 1), (75, 60, 0.5), (75, 540, 0.2)]:  # noqa: B020
        assert decay(config, budget.share_of_plan()) == pytest.approx(factor)
    state.seconds = 600
    assert budget.reached() == "--train_minutes=10"


def test_a_raised_limit_plans_the_decay_anew():
    Budget(TrainingConfig(train_steps=100), 1000, state := State())
    state.step = 100
    budget = Budget(TrainingConfig(train_steps=300), 1000, state)
    state.step = 150
    assert (budget.share_of_plan(), budget.share_done()) == (0.25, 0.5)


def test_epochs_count_pairs():
    budget = Budget(TrainingConfig(train_epochs=1.5), 1000, state := State(pairs_seen=1499))
    assert not budget.reached()
    state.pairs_seen += 1
    assert budget.reached() == "--train_epochs=1.5"
