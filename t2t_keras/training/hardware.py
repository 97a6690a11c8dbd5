"""What the machine can do."""

import os
from pathlib import Path

import tensorflow as tf

from t2t_keras.config import HardwareConfig
from t2t_keras.errors import UserError

ONEDNN_FLAGS = "--xla_cpu_use_onednn=true --xla_cpu_experimental_onednn_custom_call=true"


def resolve_precision(config: HardwareConfig, overflows_float16: bool = False) -> str:
    if overflows_float16 and config.precision == "mixed_float16":
        raise UserError("This model's states overflow float16: give --precision=auto or float32.")
    if config.precision != "auto":
        return config.precision
    if config.strategy == "tpu":
        return "mixed_bfloat16"
    if gpus := tf.config.get_visible_devices("GPU"):
        details = [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
        major = min(each.get("compute_capability", (0, 0))[0] for each in details)
        if major == 7 and not overflows_float16:
            return "mixed_float16"
        return "mixed_bfloat16" if major >= 8 else "float32"
    return "mixed_bfloat16" if cpu_has_bfloat16() else "float32"


def cpu_has_bfloat16() -> bool:
    return _cpu_has("avx512_bf16", "amx_bf16")


def _cpu_has(*instructions: str) -> bool:
    info = Path("/proc/cpuinfo")
    return info.exists() and not set(info.read_text().split()).isdisjoint(instructions)


def reuse_cpu_memory() -> None:
    """Keep a step's buffers for the next, as TensorFlow does by itself only on newer CPUs.

    Getting them from the system anew takes a sixth of a small model's time.
    """
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")


def speed_up_bfloat16() -> None:
    speed_up_products("mixed_bfloat16")


def speed_up_products(precision: str) -> None:
    """Have XLA give matrix products to oneDNN where that gains: not with AVX2 alone.

    XLA reads its flags once, at the first compile, and aborts at one that it does not know.
    """
    flags = os.environ.get("XLA_FLAGS", "")
    gains = {"mixed_bfloat16": cpu_has_bfloat16(), "float32": _cpu_has("avx512f")}.get(precision)
    if tf.__version__.startswith("2.22.") and gains and "onednn" not in flags:
        os.environ["XLA_FLAGS"] = f"{ONEDNN_FLAGS} {flags}".strip()
