"""Keeping a project's files translated. Calling this package calls `run.sync`."""

import sys
import types
from typing import Any

from t2t_keras.sync import run


class _Callable(types.ModuleType):
    """Python makes `t2t_keras.sync` this package on any import of it, and would hide a function."""

    def __call__(self, **options: Any) -> run.Summary:
        return run.sync(**options)


sys.modules[__name__].__class__ = _Callable
