"""The attention kernels by the names that `--attention` takes."""

from t2t_keras.errors import UserError
from t2t_keras.layers.attention import Kernel, plain_attention
from t2t_keras.layers.flash import flash_attention
from t2t_keras.layers.local import local_attention

KERNELS: dict[str, Kernel] = {
    "plain": plain_attention,
    "flash": flash_attention,
    "local": local_attention,
}


def self_attention_kernel(name: str) -> Kernel:
    if name not in KERNELS:
        raise UserError(f"--attention={name} is not known: give one of {', '.join(KERNELS)}.")
    return KERNELS[name]


def cross_attention_kernel(name: str) -> Kernel:
    """The decoder sees the whole source, so `local` has no window here and keeps memory linear."""
    return self_attention_kernel("flash" if name == "local" else name)
