import numpy as np
import pytest
import tensorflow as tf

from t2t_keras.decoding.top_k import top_k


@pytest.mark.parametrize("vocab", [5, 401, 400, 5000])
@pytest.mark.parametrize("k", [1, 4])
def test_it_equals_a_sort_also_when_the_best_are_neighbours(vocab, k):
    scores = np.random.default_rng(0).normal(size=(6, 3, vocab)).astype(np.float32)
    scores[0, :, -4:] += 10
    values, indices = top_k(tf.constant(scores), k)
    np.testing.assert_array_equal(indices, np.argsort(-scores)[..., :k])
    np.testing.assert_array_equal(values, -np.sort(-scores)[..., :k])
