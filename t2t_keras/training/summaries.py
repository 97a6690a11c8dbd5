"""metrics.jsonl and TensorBoard."""

import errno
import json
import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import tensorflow as tf
from tensorboard.plugins.hparams.api import hparams

from t2t_keras.config.run import RunConfig
from t2t_keras.storage.runs import RunFolder

# These are no settings of an experiment, and a URL may hold a password.
UNSHOWN = ("model_dir", "export_dir", "save_to", "cache_dir", "card_note")


class Summaries:
    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        with _as_os_error():
            self.writer = tf.summary.create_file_writer(str(folder.events))

    def row(self, step: int, values: Mapping[str, float]) -> None:
        with self.folder.metrics.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"step": step, **values}) + "\n")
        with self._writing():
            for name, value in values.items():
                tf.summary.scalar(name, value, step)

    def settings(self, config: RunConfig) -> None:
        """For the HParams tab, which takes numbers, truth values and text."""
        values = {
            name: " ".join(value) if isinstance(value, tuple) else value
            for name, value in config.values().items()
            if name not in UNSHOWN and value is not None
        }
        with self._writing():
            hparams(values, trial_id=str(self.folder.path))

    def samples(self, step: int, triples: Sequence[tuple[str, str, str]]) -> None:
        """Sources, translations and references."""
        labels = ("source:     ", "translation:", "reference:  ")
        blocks = (
            "\n".join(f"{label} {text}" for label, text in zip(labels, triple, strict=True))
            for triple in triples
        )
        with self._writing():
            # TensorBoard reads Markdown, in which indented text stays text.
            tf.summary.text("samples", textwrap.indent("\n\n".join(blocks), "    "), step)

    def picture(self, step: int, name: str, png: bytes) -> None:
        with self._writing():
            tf.summary.image(name, tf.io.decode_png(png, channels=3)[None], step)

    def close(self) -> None:
        with _as_os_error():
            self.writer.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with _as_os_error(), self.writer.as_default():
            yield
            self.writer.flush()


@contextmanager
def _as_os_error() -> Iterator[None]:
    """TensorFlow reports a full disk as it does a lack of memory."""
    try:
        yield
    except tf.errors.OpError as error:
        full = os.strerror(errno.ENOSPC)
        raise OSError(errno.EIO, full if full in error.message else error.message) from None
