"""Drawing each piece by its probability, in place of searching for the best."""

from typing import Any

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.decoding.search import Step
from t2t_keras.layers.visibility import HIDDEN


class Drawing:
    """Turns a step into one on which greedy search samples.

    The highest of the logits plus Gumbel noise is a draw from their softmax (Gumbel 1954).
    """

    def __init__(self, temperature: float, top_p: float) -> None:
        self.temperature, self.top_p = temperature, top_p
        self.random = tf.random.Generator.from_seed(0)

    def __call__(self, step: Step) -> Step:
        def noisy_step(*arguments: Any) -> tuple[Tensor, Any]:
            logits, state = step(*arguments)
            logits = nucleus(logits / self.temperature, self.top_p)
            uniform = self.random.uniform(tf.shape(logits), 1e-20, 1.0)
            return logits - tf.math.log(-tf.math.log(uniform)), state

        return noisy_step


def nucleus(logits: Tensor, top_p: float) -> Tensor:
    """Keep the fewest pieces that hold `top_p` of the probability (Holtzman et al. 2020)."""
    if top_p == 1:
        return logits
    ranked = tf.sort(logits, direction="DESCENDING")
    is_needed = tf.cumsum(tf.nn.softmax(ranked), -1, exclusive=True) < top_p
    least = tf.reduce_min(tf.where(is_needed, ranked, ranked[..., :1]), -1, keepdims=True)
    return tf.where(logits >= least, logits, HIDDEN)
