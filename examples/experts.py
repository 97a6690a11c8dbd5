"""A mixture of experts in place of the feed-forward block.

t2t-keras train --flagfile=quickstart --plugin=examples/experts.py --feed_forward=experts
"""

import keras
from keras import ops

import t2t_keras
from t2t_keras.layers.basic import FeedForward

EXPERTS = 4
CHOSEN = 2  # For each token.
ROUTER_LOSS = 0.01


@t2t_keras.register("feed_forward", "experts")
class Experts(keras.layers.Layer):
    def __init__(self, config):
        super().__init__()
        # float32, because half precision would make ties among the experts.
        self.router = keras.layers.Dense(EXPERTS, activation="softmax", dtype="float32")
        width = config.d_ff // CHOSEN  # A token's experts are together as wide as the usual block.
        self.experts = [
            FeedForward(config.d_model, width, config.activation, config.gated)
            for _ in range(EXPERTS)
        ]
        self.dropout = keras.layers.Dropout(config.activation_dropout)

    def call(self, x, mask, training=False):
        """x [batch, length, d_model]. mask [batch, length] is False for padding."""
        probabilities = self.router(x)
        _, best = ops.top_k(probabilities, CHOSEN)
        is_chosen = ops.sum(ops.one_hot(best, EXPERTS), axis=-2)
        if training:
            self.add_loss(ROUTER_LOSS * imbalance(probabilities, is_chosen, mask))

        gates = probabilities * is_chosen
        gates = ops.cast(gates / ops.sum(gates, axis=-1, keepdims=True), x.dtype)
        # Every expert computes every token, as XLA needs fixed shapes. The gates keep the chosen.
        return sum(
            gates[:, :, number, None] * expert(x, dropout=self.dropout)
            for number, expert in enumerate(self.experts)
        )


def imbalance(probabilities, is_chosen, mask):
    """The Switch Transformer's router loss. It is 1 if the tokens are spread evenly."""
    is_token = ops.cast(mask, "float32")[:, :, None]

    def mean_over_tokens(values):
        return ops.sum(values * is_token, axis=(0, 1)) / ops.sum(is_token)

    load = mean_over_tokens(is_chosen) / CHOSEN
    return EXPERTS * ops.sum(load * mean_over_tokens(probabilities))
