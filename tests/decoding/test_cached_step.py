import numpy as np
import pytest
import tensorflow as tf

from t2t_keras.decoding.cached_step import CachedStep
from tests import tiny

BEAM, START, END = 3, 2, 3
SOURCES = np.array([[5, 9, 7, 8, 3], [6, 3, 0, 0, 0]], np.int32)


KERNELS = [{}, {"attention": "flash"}, {"attention": "local", "window": 2}]
SCHEMES = ["sinusoidal", "learned", "relative", "rotary"]


@pytest.mark.parametrize(
    "settings",
    [
        *(kernel | {"positions": scheme} for kernel in KERNELS for scheme in SCHEMES),
        {"norm": "pre", "activation": "gelu", "rms_norm": True, "attention_scale": 1.0},
        {"qk_norm": True, "gated": True, "positions": "rotary", "attention_dropout": 0.5},
        {"d_k": 3, "d_v": 64, "tied": False},
        {"attention": "near", "positions": "slopes", "activation": "squared"},
    ],
    ids=str,
)
def test_cached_steps_equal_the_full_pass_as_beams_swap(settings, plugged_in, monkeypatch):
    monkeypatch.setattr("t2t_keras.layers.flash.TILE", 4)
    model, random = tiny.random_model(tiny.architecture(**settings)), np.random.default_rng(0)
    step = CachedStep(model, BEAM, END)
    cache = step.start(tf.constant(SOURCES), tf.constant([5, 2]))
    prefixes = np.zeros((2, BEAM, 0), np.int32)
    tokens, parents = np.full((2, BEAM), START, np.int32), np.zeros((2, BEAM), np.int32)
    for position in range(6):
        prefixes = np.dstack([np.take_along_axis(prefixes, parents[:, :, None], 1), tokens])
        logits, cache = step(
            tf.constant(tokens), tf.constant(parents), tf.constant(position), cache
        )
        inputs = {"source": SOURCES.repeat(BEAM, 0), "target": prefixes.reshape(2 * BEAM, -1)}
        expected = model(inputs)[:, -1].numpy().reshape(logits.shape)
        np.testing.assert_allclose(logits[..., END + 1 :], expected[..., END + 1 :], atol=1e-4)
        tokens = random.integers(4, 30, (2, BEAM), np.int32)
        parents = random.integers(0, BEAM, (2, BEAM), np.int32)


def test_banned_pieces_never_come_and_the_end_never_first():
    step = CachedStep(tiny.random_model(tiny.architecture()), 1, END, banned_ids=[0, 1])
    cache, zeros = step.start(tf.constant(SOURCES), tf.constant([5, 2])), tf.zeros([2, 1], tf.int32)
    for position, hidden in enumerate([[0, 1, END], [0, 1]]):
        logits, cache = step(zeros + START, zeros, tf.constant(position), cache)
        assert np.flatnonzero(logits[0, 0] < -1e6).tolist() == hidden
