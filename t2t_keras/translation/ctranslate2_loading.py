"""The device, the arithmetic and the threads that CTranslate2 gets on this machine."""

import contextlib
import logging
import math
import os
from pathlib import Path

import ctranslate2

from t2t_keras.errors import UserError, is_out_of_memory
from t2t_keras.storage.ctranslate2 import converted, require_support
from t2t_keras.storage.trained import TrainedModel

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")  # What `docker run --cpus` sets.
FEW_CORES = 4

log = logging.getLogger(__name__)


def load_translator(trained: TrainedModel, one_worker: bool = False) -> ctranslate2.Translator:
    require_support(trained.info.architecture, trained.info.task, "give --engine=tensorflow")
    if ctranslate2.get_cuda_device_count():
        try:
            translator = _load(trained, "cuda", one_worker)
            # It opens CUDA's libraries only when it first computes.
            translator.translate_batch(
                [trained.vocabularies.source.pieces[-1:]], max_decoding_length=1
            )
            return translator
        except (RuntimeError, ValueError, UserError) as error:
            cause = " ".join(str(error.__context__ or error).split())
            log.warning(
                f"CTranslate2 cannot use the GPU ({cause}), so it runs on the CPU: it needs free "
                "memory there, and CUDA 12's cuBLAS on the library path."
            )
    return _load(trained, "cpu", one_worker)


def _load(trained: TrainedModel, device: str, one_worker: bool) -> ctranslate2.Translator:
    asked = trained.info.decoding.quantization
    has_int8 = "int8_float32" in ctranslate2.get_supported_compute_types(device)
    if asked == "auto" and not trained.ctranslate2:
        asked = "int8" if device == "cpu" and has_int8 else "float32"
    folder = trained.ctranslate2 or converted(trained, asked)
    compute_type = {"auto": "default", "int8": "int8_float32" if has_int8 else "float32"}
    # Workers share the weights, and gain more from a core than a further thread does.
    cores = usable_cores()
    threads = cores if one_worker else 1 if cores <= FEW_CORES else 2
    try:
        return ctranslate2.Translator(
            str(folder),
            device,
            compute_type=compute_type.get(asked, asked),
            inter_threads=cores // threads if device == "cpu" else 1,
            intra_threads=threads,
            max_queued_batches=-1,
        )
    except (RuntimeError, ValueError) as error:
        if is_out_of_memory(error):
            raise
        mend = "export it again" if trained.ctranslate2 else "remove that folder of the cache"
        raise UserError(f"{folder} does not load ({str(error).strip()[:200]}): {mend}.") from None


def usable_cores() -> int:
    """Those that this process may run on, within its container's quota."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):
        quota, period = map(int, CPU_QUOTA.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores
