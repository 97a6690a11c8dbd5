"""Saying which devices a run uses, and why it leaves a GPU idle."""

import importlib.metadata
import logging
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import tensorflow as tf

from t2t_keras.config import HardwareConfig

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
