"""The parts of a model and its training that a flag picks by name: ours, or a user's own."""

import importlib.util
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from t2t_keras.base.errors import UserError

Part = TypeVar("Part", bound=Callable[..., Any])

KERAS_OPTIMIZERS = (
    "sgd", "rmsprop", "adamw", "adadelta", "adagrad", "adamax", "adafactor", "nadam", "ftrl",
    "lamb", "lion",
)  # fmt: skip
# Each kind is also the flag that picks one. Ours register as a user's do, once they are imported.
BUILT_IN = {
    "attention": ("plain", "flash", "local"),
    "positions": ("sinusoidal", "learned", "relative", "rotary"),
    "activation": ("relu", "gelu", "gelu_tanh", "swish"),
    "feed_forward": ("plain",),
    # A trained model does not name these three, so it translates and exports without them.
    "loss": ("cross_entropy",),
    "optimizer": ("adam", "muon", *KERAS_OPTIMIZERS),
    "metric": ("bleu", "chrf", "f1"),
}
PARTS: dict[str, dict[str, Any]] = {kind: {} for kind in BUILT_IN}

_loaded: set[Path] = set()


class MissingPartError(UserError):
    pass


def register(kind: str, name: str) -> Callable[[Part], Part]:
    """A decorator that makes a function or class the one that `--KIND=NAME` picks."""
    if kind not in BUILT_IN:
        raise UserError(f"There is no kind {kind!r} to register: give {', '.join(BUILT_IN)}.")

    def add(part: Part) -> Part:
        if name in BUILT_IN[kind] and not getattr(part, "__module__", "").startswith("t2t_keras."):
            # A stored model would compute something else without the plug-in, and not say so.
            raise UserError(f"--{kind}={name} is built in: register yours under another name.")
        PARTS[kind][name] = part
        return part

    return add


def find(kind: str, name: str) -> Any:
    require([(kind, name)])
    return PARTS[kind][name]


def known(kind: str) -> list[str]:
    return list(dict.fromkeys([*BUILT_IN[kind], *PARTS[kind]]))


def plugged_in(*configs: object) -> list[tuple[str, str]]:
    """The kind and name of each part that these configs pick and that is not built in."""
    picked = dict.fromkeys((kind, getattr(each, kind, "")) for each in configs for kind in BUILT_IN)
    return [(kind, name) for kind, name in picked if name and name not in BUILT_IN[kind]]


def require(parts: Iterable[tuple[str, str]]) -> None:
    if missing := [(kind, name) for kind, name in parts if name not in known(kind)]:
        flags = " and ".join(f"--{kind}={name}" for kind, name in missing)
        kind = missing[0][0]
        raise MissingPartError(
            f"No plug-in has registered {flags}: add --plugin=FILE.py with the file that does. "
            f"Known for --{kind}: {', '.join(known(kind))}."
        )


def load(files: str | Path | Iterable[str | Path]) -> None:
    """Run each file once, so that it registers its parts."""
    for file in [files] if isinstance(files, str | Path) else files:
        path = Path(file).expanduser().resolve()
        if path not in _loaded:
            _run(path, f"--plugin={file}")
            _loaded.add(path)


def _run(path: Path, flag: str) -> None:
    spec = importlib.util.spec_from_file_location(f"t2t_keras_plugin_{path.stem}", path)
    if not (path.is_file() and spec and spec.loader):
        raise UserError(f"{flag} is not a Python file: give the path of one that ends in .py.")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:  # It is the user's code, which may raise anything.
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise UserError(f"{flag}{''.join(lines[-1:])} fails with {cause(error)}. Fix it.") from None


def cause(error: Exception) -> str:
    """What a user's code raised, on one line."""
    return " ".join(f"{type(error).__name__}: {error}".split()).rstrip(".")
