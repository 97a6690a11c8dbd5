"""Dropout as a pure function of a key, so that replicas differ and a resumed run does not."""

from typing import Self

import tensorflow as tf
from keras import ops
from tensorflow import Tensor


def mix(bits: Tensor) -> Tensor:
    """A hash of uint32s in which each bit in affects each bit out (MurmurHash3's finaliser)."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        bits = tf.bitwise.bitwise_xor(bits, tf.bitwise.right_shift(bits, shift)) * factor
    return tf.bitwise.bitwise_xor(bits, tf.bitwise.right_shift(bits, 16))


def derive_key(*parts: Tensor | int) -> Tensor:
    """One uint32 key from whole numbers, such as seed, step, micro-batch and replica."""
    key = tf.constant(0x9E3779B9, tf.uint32)
    for part in parts:
        key = mix(key + tf.cast(part, tf.uint32))
    return key


class Dropout:
    """Each call draws the next mask of its key. With no key it changes nothing."""

    def __init__(self, rate: float = 0.0, key: Tensor | None = None) -> None:
        self.rate, self.key = rate, key
        self.calls = self.branches = 0

    @classmethod
    def when(cls, training: bool, rate: float, key: Tensor | None = None) -> Self:
        """What Keras's `training` argument asks for. A key that is left out is drawn at random."""
        if training and key is None:
            key = tf.random.uniform([], maxval=2**31 - 1, dtype=tf.int32)
        return cls(rate, key if training else None)

    def branch(self, rate: float) -> "Dropout":
        """Dropout at another rate, with masks of its own. Ours stay as they would be without it."""
        if self.key is None or not rate:
            return NO_DROPOUT
        self.branches += 1
        return Dropout(rate, derive_key(self.key, 0, self.branches))

    def __call__(self, x: Tensor) -> Tensor:
        if self.key is None or not self.rate:
            return x
        return x * ops.cast(self._kept(x), x.dtype) * (1 / (1 - self.rate))

    def blank(self, ids: Tensor, blank_id: int) -> Tensor:
        """Dropout of whole pieces."""
        if self.key is None or not self.rate:
            return ids
        return tf.where(self._kept(ids), ids, blank_id)

    def _kept(self, x: Tensor) -> Tensor:
        self.calls += 1
        # Hashing the index fuses with the residual sum, where a generator would fill an array.
        index = tf.cast(tf.reshape(tf.range(tf.size(x)), tf.shape(x)), tf.uint32)
        bits = mix(index * 0x9E3779B1 + derive_key(self.key, self.calls))
        return bits >= tf.constant(int(self.rate * 2**32), tf.uint32)


NO_DROPOUT = Dropout()
