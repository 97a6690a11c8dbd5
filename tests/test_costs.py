import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from t2t_keras.model.costs import count_parameters, training_flops
from t2t_keras.model.transformer import Transformer
from tests import tiny

ODD = tiny.architecture(tied=False, norm="pre", positions="learned", d_k=5, d_v=3)
UNEVEN = dataclasses.replace(
    ODD, encoder=dataclasses.replace(ODD.encoder, d_model=10, num_layers=3, vocab_size=17)
)
UNUSUAL = [
    tiny.architecture(positions="relative", rms_norm=True, gated=True, feed_forward_bias=False),
    dataclasses.replace(tiny.architecture(positions="slopes"), output_bias=True),
]


@pytest.mark.parametrize("config", [tiny.architecture(), UNEVEN, *UNUSUAL])
def test_parameters_are_those_that_keras_counts(config, plugged_in):
    assert count_parameters(config) == Transformer(config).count_params()


def test_flops_are_three_times_the_products_in_the_graph():
    model = Transformer(UNEVEN)
    inputs = {"source": tf.ones([1, 7], tf.int32), "target": tf.ones([1, 4], tf.int32)}
    graph = tf.function(model).get_concrete_function(inputs).graph
    products = [op for op in graph.get_operations() if "MatMul" in op.type]
    forward = sum(
        2 * op.outputs[0].shape.num_elements() * op.inputs[0].shape[-1] for op in products
    )
    assert training_flops(UNEVEN, np.array([7, 7]), np.array([4, 4])) == 2 * 3 * forward
