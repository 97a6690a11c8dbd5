"""A user's plug-in, with a part of each kind."""

import tensorflow as tf

import t2t_keras


@t2t_keras.register("attention", "near")
def near_attention(query, key, value, visibility):
    nearness = -0.3 * tf.cast(tf.abs(visibility.distances()), tf.float32)[:, None]
    logits = tf.matmul(query, key, transpose_b=True) + nearness + visibility.bias()
    return tf.matmul(tf.nn.softmax(logits), value)


@t2t_keras.register("attention", "by_order")
def attention_by_order(query, key, value, visibility):
    """Wrong: in decoding, the order of the keys is not that of the positions."""
    order = tf.range(tf.shape(key)[2], dtype=tf.float32)
    logits = tf.matmul(query, key, transpose_b=True) + order + visibility.bias()
    return tf.matmul(tf.nn.softmax(logits), value)


@t2t_keras.register("positions", "slopes")
class Slopes(t2t_keras.PositionScheme):
    def make_weights(self):
        self.slopes = self.new_weight("slopes", (self.config.num_heads, 1), "ones")

    def bias(self, distances):
        return self.slopes * tf.cast(distances, tf.float32)


@t2t_keras.register("activation", "squared")
def squared_relu(x):
    return tf.square(tf.nn.relu(x))


@t2t_keras.register("loss", "tripled")
def tripled(logits, labels, smoothing):
    return 3 * tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
