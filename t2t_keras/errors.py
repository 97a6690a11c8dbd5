"""The one exception that means "the user can fix this"."""

import importlib.util


class UserError(Exception):
    """A mistake in the input. The message is one line that names the cause and the mend."""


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
