"""A user's plug-in with Keras layers that use all that Keras allows."""

import keras
import tensorflow as tf

import t2t_keras


@t2t_keras.register("attention", "tempered")
class TemperedAttention(keras.layers.Layer):
    def build(self, query_shape):
        self.temperature = self.add_weight((query_shape[1], 1, 1), "ones")
        self.of_memory = self.add_weight((), "ones")  # Self-attention never uses it.

    def call(self, query, key, value, visibility):
        logits = tf.matmul(query, key, transpose_b=True) * self.temperature
        if visibility.to_memory:
            logits *= self.of_memory
        weights = tf.nn.softmax(tf.cast(logits, tf.float32) + visibility.bias())
        return tf.matmul(tf.cast(visibility.dropout(weights), value.dtype), value)


@t2t_keras.register("feed_forward", "centred")
class Centred(keras.layers.Layer):
    """Subtracts a moving mean, and pays for the mean square of its input and of a kernel."""

    def __init__(self, config):
        super().__init__()
        self.dense = keras.layers.Dense(config.d_model, kernel_regularizer="l2")
        self.dropout = keras.layers.Dropout(config.activation_dropout)
        self.mean = self.add_weight((config.d_model,), "zeros", trainable=False, autocast=False)
        self.in_training = {"probe": keras.Sequential([keras.layers.Dense(1)])}

    def call(self, x, mask, training=False):
        y = self.dropout(self.dense(x - tf.cast(self.mean, x.dtype)))
        if training:
            is_token = tf.cast(mask, tf.float32)[:, :, None]
            shares = is_token / tf.reduce_sum(is_token)
            probed = tf.cast(self.in_training["probe"](x), tf.float32)
            self.add_loss(tf.reduce_sum(shares * tf.square(probed)))
            mean = tf.reduce_sum(shares * tf.cast(x, tf.float32), [0, 1])
            self.mean.assign(0.9 * self.mean + 0.1 * mean)
        return y
