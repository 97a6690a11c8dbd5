import pytest
import tensorflow as tf

from t2t_keras.base.errors import UserError
from t2t_keras.layers import flash
from t2t_keras.layers.attention import plain_attention
from t2t_keras.layers.flash import flash_attention
from t2t_keras.layers.local import local_attention
from t2t_keras.layers.multi_head import find_kernel
from t2t_keras.layers.visibility import Visibility
from tests.layers import kernel_checks as checks


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(flash, "TILE", 8)


@pytest.mark.parametrize(("causal", "window"), [(False, None), (True, None), (False, 9), (True, 1)])
@pytest.mark.parametrize("lengths", [(16, 16), (23, 23), (5, 19), (29, 7), (1, 9)])
def test_outputs_and_gradients_equal_the_plain_kernels(lengths, causal, window):
    checks.assert_equals_plain(flash_attention, *lengths, causal=causal, window=window)


@pytest.mark.parametrize("mode", checks.MODES)
def test_it_equals_the_plain_kernel_in_a_graph(mode):
    checks.assert_equals_plain(flash_attention, 23, 19, causal=True, window=9, mode=mode)


def test_a_row_of_unknown_length_may_be_shorter_than_a_tile():
    checks.assert_equals_plain(flash_attention, 3, 2, mode="unknown shapes")


@pytest.mark.parametrize(("dtype", "tolerance", "mode"), checks.HALF_PRECISIONS)
def test_half_precision_stays_close_to_float32(dtype, tolerance, mode):
    checks.assert_equals_plain(flash_attention, 23, 23, dtype=dtype, tolerance=tolerance, mode=mode)


def test_logits_too_large_for_exp_do_no_harm():
    checks.assert_equals_plain(flash_attention, 23, 23, spread=8, tolerance=2e-3)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_queries_that_see_nothing_stay_finite(dtype):
    checks.assert_finite_with_nothing_to_see(flash_attention, dtype)


def test_no_tensor_grows_faster_than_the_length():
    sizes = [checks.largest_tensor(flash_attention, length) for length in (256, 1024)]
    assert sizes[1] <= 4 * sizes[0]
    assert sizes[1] * 10 < checks.largest_tensor(plain_attention, 1024)


def test_tiles_that_are_hidden_whole_are_skipped(monkeypatch):
    visited, logits = set(), flash.Tiles.logits

    def record(tiles, i, j):
        visited.add((int(i), int(j)))
        return logits(tiles, i, j)

    monkeypatch.setattr(flash.Tiles, "logits", record)
    checks.assert_equals_plain(flash_attention, 32, 32, causal=True, window=3)
    assert visited == {(0, 0), (1, 0), (1, 1), (2, 1), (2, 2), (3, 2), (3, 3)}


def test_it_can_be_exported(tmp_path, caplog):
    checks.assert_survives_export(flash_attention, tmp_path)
    assert "gradient" not in caplog.text


def test_tensorflow_has_no_fused_attention_op_to_hand_over_to():
    words = ("attention", "mha", "sdpa")
    assert not [op for op in dir(tf.raw_ops) if any(word in op.lower() for word in words)]


def test_kernels_are_found_by_name():
    names = ["plain", "flash", "local"]
    near, whole = Visibility(None, None, window=2), Visibility(None, None)
    plain, tiled, local = plain_attention, flash_attention, local_attention
    assert [find_kernel(name, near) for name in names] == [plain, tiled, local]
    assert [find_kernel(name, whole) for name in names] == [plain, tiled, tiled]
    with pytest.raises(UserError, match="plain, flash, local"):
        find_kernel("sparse", whole)
