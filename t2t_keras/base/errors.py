"""The one exception that means "the user can fix this"."""

import contextlib
import importlib.util
import re
from collections.abc import Iterator

# XLA and CUDA's libraries report a lack of memory under many kinds of error, so the text decides.
_NO_MEMORY = re.compile(
    r"out.of.memory|\bOOM\b|resource.?exhausted|alloc(ation)?_failed|bad_alloc|failed to allocate"
    r"|dst tensor is not initialized",
    re.IGNORECASE,
)
# TensorFlow calls these exhausted resources too.
_NO_DISK = re.compile("no space left|quota exceeded|too many open files", re.IGNORECASE)


class UserError(Exception):
    """A mistake in the input. The message is one line that names the cause and the mend."""


def is_out_of_memory(error: BaseException) -> bool:
    is_native = isinstance(error, RuntimeError) or type(error).__module__.startswith("tensorflow")
    text = f"{type(error).__name__} {error}" if is_native else ""
    return isinstance(error, MemoryError) or bool(
        _NO_MEMORY.search(text) and not _NO_DISK.search(text)
    )


@contextlib.contextmanager
def naming_lack_of_memory(mend: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise UserError(f"Out of memory: {mend}") from None
        raise


def require_extra(extra: str, package: str, feature: str) -> None:
    if importlib.util.find_spec(package) is None:
        raise UserError(
            f"{feature} needs {package}: run `pip install '.[{extra}]'` in a clone of t2t-keras."
        )


def require_tensorflow_backend(backend: str) -> None:
    if backend != "tensorflow":
        raise UserError(
            f"Keras is set to run on {backend}, and t2t-keras needs TensorFlow: set "
            "KERAS_BACKEND=tensorflow before Keras is imported."
        )
