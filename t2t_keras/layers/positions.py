"""What a position scheme is, and two that act inside attention. The paper's are embeddings."""

import math
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from tensorflow import Tensor

from t2t_keras.base import plugins
from t2t_keras.config.model import StackConfig
from t2t_keras.layers.basic import Layer, register


class PositionHooks(Layer):
    """What a stack asks of its positions. A scheme overrides any of the three."""

    # Then `rotate` gets the places in a packed row, which are constants and so cost nothing.
    needs_only_distances = False

    def encode(self, positions: Tensor) -> Tensor | None:
        """What to add to the embeddings at positions [n]: [n, d_model]."""
        return None

    def rotate(self, heads: Tensor, positions: Tensor) -> Tensor:
        """Self-attention's queries or keys [batch, heads, n, d_k], at positions [batch, 1, n].

        The axes of `positions` may be 1, and broadcast.
        """
        return heads

    def bias(self, distances: Tensor) -> Tensor | None:
        """What to add to the logit of a key that is distances [n] after its query: [heads, n]."""
        return None


class PositionScheme(PositionHooks):
    """The base of a scheme that takes its sizes from its stack's config."""

    def __init__(self, config: StackConfig | dict[str, Any], causal: bool, **kwargs: Any) -> None:
        config = StackConfig.from_dict(config) if isinstance(config, dict) else config
        super().__init__({"config": config.to_dict(), "causal": causal}, **kwargs)
        self.config, self.causal = config, causal
        self.make_weights()

    def make_weights(self) -> None:
        pass


@plugins.register("positions", "relative")
@register
class RelativePositions(PositionScheme):
    """A learned bias for each head and bucket of distances (Raffel et al. 2020)."""

    def make_weights(self) -> None:
        shape = self.config.relative_buckets, self.config.num_heads
        # It is all that tells positions apart, and grows too slowly from near 0.
        self.table = self.new_weight("table", shape, keras.initializers.RandomNormal(stddev=1.0))

    def bias(self, distances: Tensor) -> Tensor:
        reach = self.config.relative_reach
        buckets = [self.bucket(distance) for distance in range(-reach, reach + 1)]
        rows = tf.gather(buckets, tf.clip_by_value(distances, -reach, reach) + reach)
        return tf.gather(tf.transpose(self.table), rows, axis=1)

    def bucket(self, distance: int) -> int:
        """Half of a side's buckets hold one distance each, and the rest widen up to the reach."""
        count = self.config.relative_buckets // (1 if self.causal else 2)
        first = count if distance > 0 and not self.causal else 0
        far, exact = max(-distance, 0) if self.causal else abs(distance), count // 2
        if far < exact:
            return first + far
        share = math.log(far / exact) / math.log(self.config.relative_reach / exact)
        return first + min(exact + int(share * (count - exact)), count - 1)


@plugins.register("positions", "rotary")
@register
class RotaryPositions(PositionScheme):
    """Turns dimensions i and i + d_k / 2 by position / 10000^(2i / d_k) (Su et al. 2021).

    The product of a query and a key then depends on their distance alone.
    """

    needs_only_distances = True

    def rotate(self, heads: Tensor, positions: Tensor) -> Tensor:
        d_k = heads.shape[-1]
        angles = tf.cast(positions, tf.float32)[..., None] * 10000.0 ** (
            -np.arange(0, d_k, 2) / d_k
        )
        cos, sin = ops.cast(tf.cos(angles), heads.dtype), ops.cast(tf.sin(angles), heads.dtype)
        first, second = tf.split(heads, 2, -1)
        return tf.concat([first * cos - second * sin, first * sin + second * cos], -1)
