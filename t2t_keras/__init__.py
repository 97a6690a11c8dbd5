"""The Transformer of "Attention Is All You Need" on TensorFlow and Keras 3."""

import importlib
import os
from typing import Any

# The training loop and the export are TensorFlow's, whatever ~/.keras/keras.json says.
os.environ.setdefault("KERAS_BACKEND", "tensorflow")
# Else TensorFlow takes all of a GPU's memory at once, and nothing can run beside this process.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")

# Imported on first use, so that commands that need no TensorFlow start at once.
_HOMES = {
    "UserError": "base.errors",
    "DataConfig": "config.data",
    "DecodingConfig": "config.decoding",
    "HardwareConfig": "config.training",
    "ModelConfig": "config.model",
    "RunConfig": "config.run",
    "StackConfig": "config.model",
    "TrainingConfig": "config.training",
    "TransformerConfig": "config.model",
    "register": "base.plugins",
    "PositionScheme": "layers.positions",
    "SmoothedCrossEntropy": "training.loss",
    "PaperSchedule": "training.schedule",
    "Transformer": "model.transformer",
    "Translator": "translation.translator",
    "train": "training.run",
    "make_vocabulary": "training.data.dataset",
    "make_dataset": "training.data.dataset",
    "load_pairs": "training.data.dataset",
    "evaluate": "evaluation.tasks",
    "export_saved_model": "export.saved_model",
}
__all__ = [*_HOMES, "sync"]


def __getattr__(name: str) -> Any:
    if name == "sync":  # That package can be called.
        return importlib.import_module(f"{__name__}.sync")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
