"""What reaches stderr: our notices, and none of TensorFlow's chatter."""

import contextlib
import logging
import os
import sys
import traceback
from collections.abc import Iterator

from tqdm import tqdm

from t2t_keras.base.errors import require_tensorflow_backend
from t2t_keras.base.markup import printable
from t2t_keras.base.progress import without_native_notices


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if record.levelno >= logging.WARNING:
            # A file's name or text must neither add lines nor steer the terminal.
            text = f"{record.levelname.lower()}: {printable(text)}"
        if record.exc_info:
            trace = "".join(traceback.format_exception(*record.exc_info))
            text = "\n".join([text, *map(printable, trace.splitlines())])
        with contextlib.suppress(OSError):  # A log on a full disk must not end the work.
            tqdm.write(text, file=sys.stderr)  # Above a progress bar, if there is one.


@contextlib.contextmanager
def log_to_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("t2t_keras"), _Handler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = True


def quiet_tensorflow() -> None:
    """For whichever part imports it later. TF_CPP_MIN_LOG_LEVEL=0 brings its notices back."""
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") != "0":
        logging.getLogger("tensorflow").setLevel(logging.ERROR)


def import_tensorflow_quietly() -> None:
    """Also hold back the notices that it prints at import whatever its log level."""
    require_tensorflow_backend(os.environ.get("KERAS_BACKEND") or "tensorflow")
    quiet_tensorflow()
    if os.environ["TF_CPP_MIN_LOG_LEVEL"] == "0" or "tensorflow" in sys.modules:
        return
    with without_native_notices():
        import tensorflow as tf

        tf.config.list_physical_devices()
    tf.get_logger().setLevel(logging.ERROR)
