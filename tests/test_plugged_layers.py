"""Attention and feed-forward plug-ins that are Keras layers."""

import shutil
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.summary.summary_iterator import summary_iterator

import t2t_keras
from t2t_keras import Transformer, Translator, UserError
from t2t_keras.base import plugins
from t2t_keras.config.model import ModelConfig
from t2t_keras.config.training import HardwareConfig, TrainingConfig
from t2t_keras.decoding.agreement import check_plugged_in_parts
from t2t_keras.decoding.attention_maps import attention_maps
from t2t_keras.layers.attention import plain_attention
from t2t_keras.layers.dropout import derive_key
from t2t_keras.layers.multi_head import MultiHeadAttention
from t2t_keras.model.costs import count_parameters
from t2t_keras.model.training_pass import training_pass
from t2t_keras.model.weights import named_variables, read_variables, weight_shapes
from t2t_keras.storage.runs import Result, RunFolder
from t2t_keras.training import final_model, loop
from t2t_keras.training.architecture import is_frozen
from t2t_keras.training.step import TrainStep
from t2t_keras.training.validation import Validation
from tests import tiny
from tests.conftest import forget_plugins
from tests.training.test_step import make_update

PLUGIN, EXPERTS = tiny.ROOT / "tests" / "layer_plugin.py", tiny.ROOT / "examples" / "experts.py"
INPUTS = {"source": tf.constant([[5, 9, 7, 0]]), "target": tf.constant([[2, 11, 12, 13, 0]])}
WHOLE = {"source": 1.0, "target": 1.0}


@pytest.fixture(autouse=True)
def registered():
    plugins.load([PLUGIN, EXPERTS])
    yield
    forget_plugins()


def architecture(**changes):
    parts = {"attention": "tempered", "feed_forward": "centred"}
    return tiny.architecture(**{"num_layers": 1, "dropout": 0.0} | parts | changes)


def make_step(strategy=None, freeze=(), precision="float32", micro_batch_tokens=1000, **changes):
    return TrainStep(
        architecture(**changes),
        2,
        TrainingConfig(learning_rate=0.01, warmup_steps=0),
        HardwareConfig(precision=precision, micro_batch_tokens=micro_batch_tokens),
        strategy or tf.distribute.get_strategy(),
        lambda name: is_frozen(name, ModelConfig(freeze=freeze)),
    )


def uneven_update():
    """The sources' lengths are not in proportion to the targets'."""
    update = make_update()
    update["source_segments"][0, 1:] = 0
    return update


def test_weights_are_named_by_their_attributes_and_counted():
    config = architecture()
    names = [name for name in weight_shapes(config) if name.startswith("encoder/0/")]
    assert [name.removeprefix("encoder/0/") for name in names if "/plugin/" in name] == [
        "self_attention/plugin/temperature",
        "self_attention/plugin/of_memory",
        "feed_forward/plugin/mean",
        "feed_forward/plugin/dense/kernel",
        "feed_forward/plugin/dense/bias",
        "feed_forward/plugin/in_training/probe/0/kernel",
        "feed_forward/plugin/in_training/probe/0/bias",
    ]
    assert count_parameters(config) == Transformer(config).count_params()


@pytest.mark.slow
def test_a_keras_file_keeps_a_plugins_weights(tmp_path):
    model = tiny.random_model(architecture(qk_norm=True))
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_equal(*(read_variables(named_variables(each)) for each in (loaded, model)))


@pytest.mark.slow
def test_multi_head_attention_takes_a_layer_and_a_mask_in_a_functional_model(tmp_path):
    kind = plugins.find("attention", "tempered")
    x, mask = keras.Input([None, 4]), keras.Input([None, None], dtype="bool")
    attention = MultiHeadAttention(4, 2, 2, 2, kernel=kind())
    model = keras.Model([x, mask], attention(x, attention_mask=mask))
    attention.plugin.temperature.assign([[[2.0]], [[-3.0]]])
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras", {kind.__name__: kind})
    rows, causal = np.random.default_rng(0).normal(size=(1, 3, 4)), np.tri(3, dtype=bool)[None]
    expected = attention(rows, use_causal_mask=True)
    np.testing.assert_allclose(loaded([rows, causal]), expected, atol=1e-6)


@pytest.mark.slow
def test_a_layer_that_needs_values_of_its_width_is_drawn_like_the_plain_kernel():
    @t2t_keras.register("attention", "scaled")
    class Scaled(keras.layers.Layer):
        def __init__(self, config):
            super().__init__()
            self.scale = self.add_weight((config.value_width,), "ones")

        def call(self, query, key, value, visibility):
            return plain_attention(query, key, value * self.scale, visibility)

    def maps(kernel):
        keras.utils.set_random_seed(0)
        model = Transformer(tiny.architecture(num_layers=1, attention=kernel))
        draw = tf.function(
            lambda source, target: attention_maps(model, source, target, 2),
            [tf.TensorSpec([None], tf.int32)] * 2,
            autograph=False,
        )
        return draw(tf.range(4, 15), tf.range(4, 7))  # Longer and shorter than a head is wide.

    for found, expected in zip(maps("scaled"), maps("plain"), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_keras_dropout_follows_the_key_and_a_pass_changes_nothing():
    model = Transformer(architecture(activation_dropout=0.5))
    before = [variable.numpy() for variable in model.variables]
    first, other, again = (training_pass(model, INPUTS, derive_key(n), WHOLE) for n in (1, 2, 1))
    np.testing.assert_array_equal(first.states, again.states)
    assert not np.allclose(first.states, other.states)
    np.testing.assert_equal([variable.numpy() for variable in model.variables], before)


def test_the_added_loss_is_the_one_that_keras_gives_to_fit():
    model = Transformer(architecture())
    found = training_pass(model, INPUTS, derive_key(1), WHOLE).added_loss
    model(INPUTS, training=True)
    assert len(model.losses) == 4
    assert float(found) == pytest.approx(float(sum(model.losses)), rel=1e-5)


def test_the_router_loss_leaves_out_padding_and_is_least_for_an_even_spread():
    experts = plugins.find("feed_forward", "experts")(tiny.architecture().encoder)
    experts.supports_masking = True
    x = np.eye(16, dtype=np.float32)[None, [0, 1, 0]]
    experts(x, mask=tf.ones([1, 3], tf.bool))
    # The first token goes to experts 0 and 1, and the second to 2 and 3.
    experts.router.kernel.assign(30 * np.kron(np.eye(16, 2), [1, 1]))
    for mask, imbalance in (([True, True, False], 1), ([True, False, True], 2)):
        experts(x, mask=tf.constant([mask]), training=True)
        assert float(experts.losses[0]) == pytest.approx(0.01 * imbalance)


class Faulty(keras.layers.Layer):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def call(self, x, training=False):
        return self.function(x, training)


def with_counter():
    layer = Faulty(lambda x, _: x)
    layer.count = keras.Variable(0, dtype="int64", trainable=False, name="count")
    return layer


@pytest.mark.parametrize(
    ("make", "switches", "message"),
    [
        (lambda: Faulty(lambda x, _: x.lost), {}, r"fails in line \d+ of .*layers.py with Attr"),
        (lambda: "no layer", {}, "gives no keras.layers.Layer"),
        (lambda: keras.layers.Dense(3), {}, "fails with .*shape|Shape"),
        (with_counter, {}, "count is int64"),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                (lambda: Faulty(lambda x, _: tf.cumsum(x, 1)), {}, "other logits a step at a time"),
                (lambda: Faulty(lambda x, on: tf.nn.dropout(x, 0.5 * on)), {}, "could not repeat"),
                (
                    lambda: Faulty(lambda x, on: keras.random.dropout(x, 0.5) if on else x),
                    {},
                    "could not repeat",
                ),
                (lambda: keras.layers.Dense(16), {"gated": True}, "ignores --gated"),
                (
                    lambda: keras.layers.Dense(16),
                    {"activation_dropout": 0.1},
                    "ignores --activation_dropout",
                ),
            ]
        ),
    ],
)
def test_a_faulty_layer_is_refused_in_one_line(make, switches, message):
    t2t_keras.register("feed_forward", "faulty")(make)
    with pytest.raises(UserError, match=f"^--feed_forward=faulty .*({message})") as refusal:
        check_plugged_in_parts(tiny.architecture(feed_forward="faulty", **switches))
    assert "\n" not in str(refusal.value)


@pytest.mark.slow
def test_attention_dropout_needs_a_kernel_that_applies_it(plugged_in):
    check_plugged_in_parts(architecture(attention_dropout=0.1, activation_dropout=0.1))
    with pytest.raises(UserError, match=r"--attention_dropout: apply visibility.dropout"):
        check_plugged_in_parts(tiny.architecture(attention="near", attention_dropout=0.1))


CUT_OVER_REPLICAS = """
import numpy as np
from t2t_keras.config.training import HardwareConfig
from t2t_keras.training.cluster import Cluster
strategy = Cluster(HardwareConfig(num_replicas=2)).strategy
from tests.test_plugged_layers import *

plugins.load(PLUGIN)
# In the second turn, one replica has nothing but padding.
whole, cut = make_step(), make_step(strategy, micro_batch_tokens=16)
for number in range(2):
    expected, found = (step(uneven_update(), number) for step in (whole, cut))
    assert expected.added_loss > 0.5
    np.testing.assert_allclose(found, expected, rtol=1e-4)
for side in ("encoder", "decoder"):
    name = f"{side}/0/feed_forward/plugin/mean"
    assert np.abs(whole.weights[name]).max() > 0.01
    for copy in strategy.experimental_local_results(cut.weights[name]):
        np.testing.assert_allclose(copy, whole.weights[name], atol=1e-5)
"""


@pytest.mark.slow
def test_added_losses_and_moving_means_do_not_depend_on_how_an_update_is_cut():
    done = subprocess.run(
        [sys.executable, "-c", CUT_OVER_REPLICAS], cwd=tiny.ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_in_half_precision_a_plugin_moves_unless_it_is_frozen():
    step = make_step(freeze=["encoder"], precision="mixed_bfloat16", activation_dropout=0.1)
    assert step.model.decoder.blocks[0].feed_forward.plugin.dense.compute_dtype == "bfloat16"
    before = read_variables(step.weights)
    step(uneven_update(), 0)
    plugged = {name for name in before if "/plugin/" in name}
    moved = {name for name in plugged if (step.weights[name].numpy() != before[name]).any()}
    unused = {"decoder/0/self_attention/plugin/of_memory"}
    assert moved == {name for name in plugged if name.startswith("decoder/")} - unused


@pytest.mark.slow
def test_the_experts_move_resume_average_and_export(cli, tmp_path, monkeypatch):
    # Other tests hold these three, which would take most of the time.
    monkeypatch.setattr("t2t_keras.training.run.check_plugged_in_parts", lambda config: None)
    monkeypatch.setattr(loop.Loop, "_validator", lambda *_: Validation(2.0, 1.0, []))
    monkeypatch.setattr(final_model, "_test", lambda *_: Result("", "", 4, 1, 1, 1, "", None))
    flags = [f"--plugin={EXPERTS}", f"--plugin={PLUGIN}", "--feed_forward=experts"]
    flags += ["--attention=tempered", "--activation_dropout=0.2", "--schedule=constant"]
    flags += ["--checkpoint_steps=2", "--average_checkpoints=2", "--noprotect", "--beam_size=1"]

    run, export = tmp_path / "run", tmp_path / "exports" / "run"
    checkpoints = RunFolder(run).checkpoints

    def train(*more):
        status, _, err = cli(*tiny.train_command(tmp_path, "run", "--train_steps=4", *flags, *more))
        assert status == 0, err
        return checkpoints.newest().weights, err

    whole, _ = train("--noexport")
    for folder in (checkpoints.path(4), run / "final"):
        shutil.rmtree(folder)
    early = checkpoints.newest().weights
    resumed, err = train("--export")
    assert "Resuming at step 2" in err
    np.testing.assert_equal(resumed, whole)
    own = [name for name in whole if "/feed_forward/plugin/" in name]
    assert (
        len(own) == 2 * (2 + 4 * 4) and "decoder/0/feed_forward/plugin/experts/3/outer/bias" in own
    )
    assert all((whole[name] != early[name]).any() for name in own)

    assert all(0.018 < loss < 0.04 for _, loss in tiny.metrics(run, "added_loss"))
    events = (event for file in run.rglob("*tfevents*") for event in summary_iterator(str(file)))
    assert "added_loss" in {value.tag for event in events for value in event.summary.value}

    texts = [pair.source for pair in tiny.pairs(4)]
    expected = Translator.load(run).n_best(texts)
    status, _, err = cli("export", f"--model_dir={run}", "--format=ctranslate2")
    assert (status, err.count("\n")) == (2, 1) and "does not support a plug-in" in err
    card = (export / "1" / "MODEL_CARD.md").read_text().replace("\\", "")
    assert "feed_forward experts, activation_dropout 0.2" in card
    forget_plugins()
    exported = Translator.load(export)
    assert exported.n_best(texts) == expected
    for name in own:
        mean = (early[name] + whole[name]) / 2
        np.testing.assert_allclose(exported.trained.weights[name], mean, atol=1e-6)
