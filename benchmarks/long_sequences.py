"""Time and peak memory of one layer's forward and backward pass against length.

It is the paper's table 1, measured: self-attention beside a recurrent layer and a convolution.

    python benchmarks/long_sequences.py
"""

import argparse
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import NamedTuple

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")  # The one that records its peak.
os.environ["CUDA_VISIBLE_DEVICES"] = ""  # The memory that is measured is the CPU's.

import keras
import tensorflow as tf
from matplotlib.figure import Figure

from t2t_keras.layers.multi_head import find_kernel
from t2t_keras.layers.visibility import Visibility

LAYERS = ("plain", "flash", "local", "LSTM", "convolution")
D_MODEL, HEADS, WINDOW, KERNEL_WIDTH = 128, 2, 64, 3
SECONDS_A_POINT = 0.5


class Point(NamedTuple):
    milliseconds: float
    megabytes: float


Results = dict[int, dict[str, Point | None]]  # None where memory ran out.


class SelfAttention(keras.layers.Layer):
    def __init__(self, kernel: str) -> None:
        super().__init__()
        self.kernel = kernel
        self.window = WINDOW if kernel == "local" else None
        self.project_in = keras.layers.EinsumDense(
            "bld,dphk->bphlk", (3, HEADS, None, D_MODEL // HEADS)
        )
        self.project_out = keras.layers.EinsumDense("bhlk,hkd->bld", (None, D_MODEL))

    def call(self, x: tf.Tensor, segments: tf.Tensor) -> tf.Tensor:
        query, key, value = tf.unstack(self.project_in(x), axis=1)
        visibility = Visibility(segments, segments, window=self.window)
        return self.project_out(find_kernel(self.kernel, visibility)(query, key, value, visibility))


def make_step(name: str, length: int, xla: bool) -> Callable[[], object]:
    if name == "LSTM":
        layer = keras.layers.LSTM(D_MODEL, return_sequences=True)
        xla = False  # Under XLA its backward pass keeps a copy of the weights for every position.
    elif name == "convolution":
        layer = keras.layers.Conv1D(D_MODEL, KERNEL_WIDTH, padding="same")
    else:
        layer = SelfAttention(name)

    @tf.function(jit_compile=xla)
    def step(x: tf.Tensor, segments: tf.Tensor) -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            tape.watch(x)
            output = layer(x, segments) if isinstance(layer, SelfAttention) else layer(x)
            loss = tf.reduce_sum(tf.square(output))
        return tape.gradient(loss, [x, *layer.trainable_weights])

    x, segments = tf.random.normal([1, length, D_MODEL], seed=1), tf.ones([1, length], tf.int32)
    return lambda: step(x, segments)[0].numpy()


def measure(name: str, length: int, xla: bool) -> Point:
    """The median time of a pass, and the most memory that TensorFlow's allocator had given out.

    The allocator rounds a large buffer up, at worst to twice its size.
    """
    step = make_step(name, length, xla)
    step()  # Compiles.
    megabytes = tf.config.experimental.get_memory_info("CPU:0")["peak"] / 1e6
    seconds: list[float] = []
    while sum(seconds) < SECONDS_A_POINT:
        start = time.perf_counter()
        step()
        seconds.append(time.perf_counter() - start)
    return Point(1000 * statistics.median(seconds), megabytes)


def measure_apart(name: str, length: int, xla: bool) -> Point | None:
    context = multiprocessing.get_context("fork")  # Safe, as this process never runs an op.
    with ProcessPoolExecutor(1, context) as process:
        try:
            return process.submit(measure, name, length, xla).result()
        except (BrokenProcessPool, tf.errors.ResourceExhaustedError):
            return None


def print_table(results: Results) -> None:
    print(f"| length | {' | '.join(LAYERS)} |\n|{'---:|' * (len(LAYERS) + 1)}")
    for length, points in results.items():
        cells = [
            f"{point.milliseconds:,.1f} ms, {point.megabytes:,.1f} MB" if point else "out of memory"
            for point in points.values()
        ]
        print(f"| {length:,} | {' | '.join(cells)} |")
    plain, flash = (results.get(8192, {}).get(name) for name in ("plain", "flash"))
    if plain and flash:
        print(f"\nAt 8,192 flash takes {flash.megabytes / plain.megabytes:.1%} of plain's memory.")


def plot(results: Results, title: str, path: Path) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    time_axes, memory_axes = figure.subplots(1, 2)
    for name in LAYERS:
        points = {length: point for length, row in results.items() if (point := row[name])}
        times = [point.milliseconds for point in points.values()]
        memories = [point.megabytes for point in points.values()]
        time_axes.loglog(list(points), times, marker=".", label=name)
        memory_axes.loglog(list(points), memories, marker=".")
    for axes, label in ((time_axes, "time (ms)"), (memory_axes, "peak memory (MB)")):
        lengths = list(results)[::2]
        axes.set_xticks(lengths, [f"{length:,}" for length in lengths])
        axes.minorticks_off()
        axes.set(xlabel="length", ylabel=label)
        axes.grid(alpha=0.3)
    time_axes.legend()
    figure.suptitle(title, fontsize=10)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--lengths", type=int, nargs="+", default=[2**n for n in range(6, 15)])
    parser.add_argument("--xla", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument(
        "--plot", type=Path, default=Path(__file__).parents[1] / "docs" / "long_sequences.png"
    )
    options = parser.parse_args()

    results: Results = {}
    for length in options.lengths:
        print(f"Measuring length {length:,}", file=sys.stderr)
        results[length] = {name: measure_apart(name, length, options.xla) for name in LAYERS}
    compiler = "XLA but for LSTM" if options.xla else "no XLA"
    title = (
        f"Forward and backward, one row: d_model {D_MODEL}, {HEADS} heads, window {WINDOW}, "
        f"kernel width {KERNEL_WIDTH}, float32, CPU, {compiler}"
    )
    print(f"{title}\n")
    print_table(results)
    plot(results, title, options.plot)


if __name__ == "__main__":
    main()
