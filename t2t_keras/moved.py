"""Modules that have moved still import under their old names, as the very same modules."""

import importlib
import importlib.abc
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "t2t_keras.corpus.languages": "t2t_keras.text.languages",
    "t2t_keras.decoding.translator": "t2t_keras.translation.translator",
    "t2t_keras.serving.ctranslate2_spec": "t2t_keras.storage.ctranslate2_spec",
    "t2t_keras.serving.server": "t2t_keras.server",
    "t2t_keras.storage.loading": "t2t_keras.loading",
}


class OldNames(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        for old, new in MOVED.items():
            if f"{name}.".startswith(f"{old}."):
                return importlib.util.spec_from_loader(name, self, origin=name.replace(old, new))
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.origin)
