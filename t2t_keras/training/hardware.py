"""What the machine can do."""

import importlib.metadata
import logging
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import tensorflow as tf

from t2t_keras.base.errors import UserError
from t2t_keras.base.ram import keep_freed_memory
from t2t_keras.config.training import HardwareConfig

ONEDNN_FLAGS = "--xla_cpu_use_onednn=true --xla_cpu_experimental_onednn_custom_call=true"
# XLA then orders a step's ops for the least memory.
SMALL_SCHEDULE_FLAG = "--xla_cpu_enable_concurrency_optimized_scheduler=false"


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


def spare_cpu_memory() -> None:
    """For fine-tuning on a CPU, where the model is large and the batch is small.

    TensorFlow's pool never shrinks, so the export's memory would come on top of training's. glibc
    can keep a step's buffers too, and gives them back afterwards.
    """
    if tf.config.get_visible_devices("GPU"):
        return
    _add_xla_flags(SMALL_SCHEDULE_FLAG, "scheduler")
    if keep_freed_memory():
        os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "false")
        os.environ.setdefault("TF_ONEDNN_USE_SYSTEM_ALLOCATOR", "true")


def speed_up_products(precision: str) -> None:
    """Have XLA give matrix products to oneDNN where that gains: not with AVX2 alone."""
    if {"mixed_bfloat16": cpu_has_bfloat16(), "float32": _cpu_has("avx512f")}.get(precision):
        _add_xla_flags(ONEDNN_FLAGS, "onednn")


def _add_xla_flags(added: str, subject: str) -> None:
    """XLA reads its flags once, at the first compile, and aborts at one that it does not know."""
    flags = os.environ.get("XLA_FLAGS", "")
    if tf.__version__.startswith("2.22.") and subject not in flags:
        os.environ["XLA_FLAGS"] = f"{added} {flags}".strip()


PCI_DEVICES = Path("/sys/bus/pci/devices")
NVIDIA_VENDOR, DISPLAY_CLASS = "0x10de", "0x03"

log = logging.getLogger(__name__)


def announce_devices(config: HardwareConfig) -> None:
    """Those of this process."""
    if config.strategy == "tpu":
        log.info(f"Using {len(tf.config.list_logical_devices('TPU'))} TPU cores.")
    elif gpus := tf.config.get_visible_devices("GPU")[: config.num_replicas]:
        details = map(tf.config.experimental.get_device_details, gpus)
        names = Counter(each.get("device_name", "unnamed") for each in details)
        kinds = (f"{count} GPU{'s' * (count > 1)} ({name})" for name, count in names.items())
        log.info(f"Using {' and '.join(kinds)}.")
    elif os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        log.info("Using the CPU, as CUDA_VISIBLE_DEVICES hides every GPU.")
    elif not tf.config.list_physical_devices("GPU") and (mend := _mend_for_unseen_card()):
        log.warning(f"Using the CPU, as TensorFlow cannot see this machine's NVIDIA GPU: {mend}.")
    else:
        log.info("Using the CPU.")


def _mend_for_unseen_card() -> str | None:
    """None if the machine has no such card."""
    if not _driver_lists_a_card():
        mend = "install NVIDIA's driver so that `nvidia-smi` works, or give Docker --gpus=all"
        return mend if _bus_has_a_card() else None
    if sys.platform == "win32":
        return "it has no CUDA on Windows itself, so run `pip install '.[gpu]'` under WSL2"
    install = "run `pip install '.[gpu]'` in a clone of t2t-keras"
    if chosen := os.environ.get("CUDA_VISIBLE_DEVICES"):
        install = f"check CUDA_VISIBLE_DEVICES={chosen} against `nvidia-smi -L`, and {install}"
    if not any(importlib.metadata.distributions(name="nvidia-cudnn-cu12")):
        return install
    return f"update the driver, {install}, or set TF_CPP_MIN_LOG_LEVEL=0 to see what fails to load"


def _driver_lists_a_card() -> bool:
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, timeout=20, check=True)
    except (OSError, subprocess.SubprocessError):
        return False
    return bool(listing.stdout.strip())


def _bus_has_a_card() -> bool:
    return any(
        vendor.read_text().strip() == NVIDIA_VENDOR
        and vendor.with_name("class").read_text().startswith(DISPLAY_CLASS)
        for vendor in PCI_DEVICES.glob("*/vendor")
    )
