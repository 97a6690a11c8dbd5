"""Before training with a plug-in: does it decode as it trains?"""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from t2t_keras.base.errors import UserError
from t2t_keras.config.model import TransformerConfig
from t2t_keras.decoding.attention_maps import attention_maps
from t2t_keras.decoding.cached_step import CachedStep
from t2t_keras.model.transformer import Transformer

PIECES, BEAM, STEPS, END = 20, 3, 6, 1
TOLERANCE = 1e-2


def check_plugged_in_parts(config: TransformerConfig) -> None:
    """On one layer with random weights, so that a mistake costs seconds and not a run."""
    if not (parts := config.plugged_in()):
        return
    encoder, decoder = (
        dataclasses.replace(stack, num_layers=1, vocab_size=PIECES, pad_id=0)
        for stack in (config.encoder, config.decoder)
    )
    model = Transformer(dataclasses.replace(config, encoder=encoder, decoder=decoder))
    flags = " with ".join(f"--{kind}={name}" for kind, name in parts)
    ids = tf.constant([[5, 9, END]])
    with refusing_variables(flags, [weight.value for weight in model.variables]):
        model({"source": ids, "target": ids})
    if not step_error(model) < TOLERANCE:
        raise UserError(
            f"{flags} gives other logits a step at a time than on a whole sentence, so it would "
            "translate wrongly: take the mask from visibility.bias() and positions from "
            "visibility.distances(), and not from the order of queries and keys."
        )
    # An export traces this with unknown lengths.
    draw = tf.function(lambda ids: attention_maps(model, ids, ids, END), autograph=False)
    draw.get_concrete_function(tf.TensorSpec([None], tf.int32))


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
            "use a constant, or make it with `new_weight` in a PositionScheme."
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
