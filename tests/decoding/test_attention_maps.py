import numpy as np
import pytest
import tensorflow as tf

from t2t_keras.decoding.attention_maps import attention_maps
from t2t_keras.model.weights import named_variables, read_variables
from tests import tiny
from tests.layers.paper import Paper


@pytest.mark.parametrize("norm", ["post", "pre"])
def test_every_layer_and_head_is_that_of_the_equations(norm):
    model = tiny.random_model(tiny.architecture(norm=norm, attention="flash"))
    source, target, start = [5, 6, 7, 3], [8, 9, 3], 2
    paper = Paper(read_variables(named_variables(model)), model.config.encoder)
    paper.logits(source, [start, *target[:-1]])
    maps = attention_maps(model, tf.constant(source), tf.constant(target), start)
    names = ("encoder/{}/self_attention", "decoder/{}/self_attention", "decoder/{}/cross_attention")
    for found, name in zip(maps, names, strict=True):
        np.testing.assert_allclose(found, [paper.maps[name.format(n)] for n in (0, 1)], atol=1e-5)
