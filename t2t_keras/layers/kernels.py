"""The attention kernels by the names that `--attention` takes."""

from t2t_keras.base import plugins
from t2t_keras.layers import flash, local  # noqa: F401  They register their kernels.
from t2t_keras.layers.attention import Kernel

KERNELS: dict[str, Kernel] = plugins.PARTS["attention"]


def self_attention_kernel(name: str) -> Kernel:
    return plugins.find("attention", name)


def cross_attention_kernel(name: str) -> Kernel:
    """The decoder sees the whole source, so `local` has no window here and keeps memory linear."""
    return self_attention_kernel("flash" if name == "local" else name)
