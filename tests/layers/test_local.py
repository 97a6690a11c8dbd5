import numpy as np
import pytest
import tensorflow as tf

from t2t_keras.base.errors import UserError
from t2t_keras.layers.attention import plain_attention
from t2t_keras.layers.local import local_attention
from t2t_keras.layers.visibility import Visibility
from tests.layers import kernel_checks as checks


@pytest.mark.parametrize("window", [1, 4, 5, 100])
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("lengths", [(16, 16), (23, 23), (5, 29), (29, 17), (1, 1)])
def test_outputs_and_gradients_equal_the_plain_kernels(lengths, causal, window):
    checks.assert_equals_plain(local_attention, *lengths, causal=causal, window=window)


@pytest.mark.parametrize("mode", checks.MODES)
def test_it_equals_the_plain_kernel_in_a_graph(mode):
    checks.assert_equals_plain(local_attention, 23, 19, window=4, mode=mode)


def test_a_row_of_unknown_length_may_be_far_shorter_than_the_window():
    checks.assert_equals_plain(local_attention, 5, 7, window=10**6, mode="unknown shapes")


@pytest.mark.parametrize(("dtype", "tolerance", "mode"), checks.HALF_PRECISIONS)
def test_half_precision_stays_close_to_float32(dtype, tolerance, mode):
    checks.assert_equals_plain(
        local_attention, 23, 23, window=4, dtype=dtype, tolerance=tolerance, mode=mode
    )


def test_equal_keys_give_the_mean_of_the_window():
    zeros, segments = tf.zeros([1, 1, 10, 2]), tf.ones([1, 10], tf.int32)
    value = tf.reshape(tf.range(10.0), [1, 1, 10, 1])
    output = local_attention(zeros, zeros, value, Visibility(segments, segments, window=2))
    np.testing.assert_allclose(output[0, 0, :, 0], [1, 1.5, 2, 3, 4, 5, 6, 7, 7.5, 8], rtol=1e-6)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_queries_that_see_nothing_stay_finite(dtype):
    checks.assert_finite_with_nothing_to_see(local_attention, dtype)


def test_no_tensor_grows_faster_than_the_length():
    sizes = [checks.largest_tensor(local_attention, length, window=4) for length in (256, 1024)]
    assert sizes[1] <= 4 * sizes[0]
    assert sizes[1] * 10 < checks.largest_tensor(plain_attention, 1024, window=4)


def test_it_can_be_exported(tmp_path):
    checks.assert_survives_export(local_attention, tmp_path)


def test_it_is_refused_without_a_window():
    with pytest.raises(UserError, match="needs a window"):
        checks.assert_equals_plain(local_attention, 8, 8)
