"""Before training with a plug-in: does it decode as it trains, and can it resume?"""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from t2t_keras.base.errors import UserError
from t2t_keras.config.model import StackConfig, TransformerConfig
from t2t_keras.decoding.attention_maps import attention_maps
from t2t_keras.decoding.cached_step import CachedStep
from t2t_keras.layers.dropout import derive_key
from t2t_keras.layers.plugged import flags_of, naming_failures
from t2t_keras.model.training_pass import training_pass
from t2t_keras.model.transformer import Transformer
from t2t_keras.model.weights import named_weights

PIECES, BEAM, STEPS, END = 20, 3, 6, 1
TOLERANCE = 1e-2
# Flags that our own parts carry out, and what a plug-in in their place has to do for each.
SWITCHES = {
    "attention_dropout": ("attention", "apply visibility.dropout(weights)"),
    "activation_dropout": ("feed_forward", "read config.activation_dropout"),
    "activation": ("feed_forward", "read config.activation"),
    "gated": ("feed_forward", "read config.gated"),
}


def check_plugged_in_parts(config: TransformerConfig) -> None:
    """On one layer with random weights, so that a mistake costs seconds and not a run."""
    if not (parts := config.plugged_in()):
        return
    flags, ids = flags_of(parts), tf.constant([[5, 9, END]])
    with naming_failures(parts):
        model = _small_model(config)
        with refusing_variables(flags, [weight.value for weight in model.variables]):
            model({"source": ids, "target": ids})
        if not step_error(model) < TOLERANCE:
            raise UserError(
                f"{flags} gives other logits a step at a time than on a whole sentence, so it "
                "would translate wrongly: in attention, take the mask from visibility.bias() and "
                "positions from visibility.distances(), and in a feed-forward block treat each "
                "token by itself."
            )
        # An export traces this with unknown lengths.
        draw = tf.function(lambda ids: attention_maps(model, ids, ids, END), autograph=False)
        draw.get_concrete_function(tf.TensorSpec([None], tf.int32))
        _check_training(model, flags)


def _check_training(model: Transformer, flags: str) -> None:
    """Can a resumed run repeat it, and does it heed the flags that it has taken over?"""
    config, states = model.config, _training_states(model)
    keras.random.uniform([1])  # Moves Keras's global generator on.
    if not np.allclose(states, _training_states(model), atol=1e-5):
        raise UserError(
            f"{flags} draws random numbers that a resumed run could not repeat: in a layer, use "
            "keras.layers.Dropout, or keras.random with a keras.random.SeedGenerator of its own."
        )
    for switch, (kind, fix) in SWITCHES.items():
        default = getattr(StackConfig, switch)
        if kind in dict(config.plugged_in()) and getattr(config.decoder, switch) != default:
            without = _small_model(config, **{switch: default})
            if np.array_equal(states, _training_states(without)):
                raise UserError(f"{flags} ignores --{switch}: {fix}, or remove it.")


def _small_model(config: TransformerConfig, **changes: Any) -> Transformer:
    """All its weights are random, as a part that starts at zero would hide its faults."""
    encoder, decoder = (
        dataclasses.replace(stack, num_layers=1, vocab_size=PIECES, pad_id=0, **changes)
        for stack in (config.encoder, config.decoder)
    )
    model = Transformer(dataclasses.replace(config, encoder=encoder, decoder=decoder))
    random = np.random.default_rng(0)
    for name, weight in named_weights(model).items():
        if weight.trainable:
            spread = config.decoder.d_model**-0.5
            weight.assign(random.normal(name.endswith("gain"), spread, weight.shape))
    return model


def _training_states(model: Transformer) -> np.ndarray:
    ids, shares = tf.range(1, PIECES)[None], {"source": 1.0, "target": 1.0}
    inputs = {"source": ids, "target": ids}
    return training_pass(model, inputs, derive_key(0), shares).states.numpy()


@contextlib.contextmanager
def refusing_variables(flags: str, own: Sequence[tf.Variable] = ()) -> Iterator[None]:
    """Only the model's `own` variables are trained and stored."""
    made: list[tf.Variable] = []

    def make(creator: Callable[..., tf.Variable], **arguments: Any) -> tf.Variable:
        made.append(creator(**arguments))
        return made[-1]

    with tf.variable_creator_scope(make), tf.GradientTape() as tape:
        yield
    if made or set(map(id, tape.watched_variables())) - set(map(id, own)):
        raise UserError(
            f"{flags} uses a variable of its own, which would be neither trained nor stored: "
            "use a constant, or make it a weight of a Keras layer or of a PositionScheme."
        )


def step_error(model: Transformer) -> float:
    """The most that a logit of the cached step is off the full pass's, as beams swap at random."""
    random, step = np.random.default_rng(0), CachedStep(model, BEAM, END)
    sources = np.array([[5, 9, 7, 8, END], [6, END, 0, 0, 0]], np.int32)
    cache = step.start(tf.constant(sources), tf.constant([5, 2]))
    prefixes, errors = np.zeros((2, BEAM, 0), np.int32), []
    for position in range(STEPS):
        tokens = random.integers(END + 1, PIECES, (2, BEAM), np.int32)
        parents = random.integers(0, BEAM, (2, BEAM), np.int32)
        prefixes = np.dstack([np.take_along_axis(prefixes, parents[:, :, None], 1), tokens])
        logits, cache = step(
            tf.constant(tokens), tf.constant(parents), tf.constant(position), cache
        )
        inputs = {"source": sources.repeat(BEAM, 0), "target": prefixes.reshape(2 * BEAM, -1)}
        whole = model(inputs)[:, -1].numpy().reshape(logits.shape)
        errors.append(np.abs(logits - whole)[..., END + 1 :].max())
    return float(np.max(errors))
