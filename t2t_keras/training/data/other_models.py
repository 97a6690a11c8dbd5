"""The other models that a run asks about its data, and the files that keep their answers."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.config.direction import Direction
from t2t_keras.pretrained.loading import on_hub, open_model
from t2t_keras.pretrained.source import HUB
from t2t_keras.storage.ctranslate2 import unsupported_feature
from t2t_keras.storage.directions import with_direction
from t2t_keras.storage.formats import parse_json
from t2t_keras.storage.runs import RunFolder
from t2t_keras.storage.stored_weights import fingerprint
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.translation.translator import Translator

BATCH_SIZE = 256  # Nobody waits for a single line.


@dataclass(frozen=True)
class Helper:
    """The model of `--teacher`, `--back_translator` or `--scorer`, in one direction."""

    flag: str
    direction: Direction
    config: DataConfig
    folder: RunFolder

    @property
    def name(self) -> str:
        """Without folders, for the card."""
        given = getattr(self.config, self.flag)
        path = Path(given).expanduser().resolve()
        return (
            on_hub(given).removeprefix(HUB) or (path.parent if path.name.isdecimal() else path).name
        )

    def answers(self, question: object, ask: Callable[[Translator, Path], None]) -> Path:
        """The file in the run that `ask` fills.

        Once a run has a checkpoint it keeps its answers, and the model may change or be gone.
        """
        start = f"{self.flag}-{_digest([question, self.direction, self.name])}"
        if self.folder.checkpoints.steps():
            for path in self.folder.answers.glob(f"{start}-*.jsonl"):
                return path
        trained = self._open()
        model = _digest([fingerprint(trained.weights), trained.info.to_dict()])
        path = self.folder.answers / f"{start}-{model}.jsonl"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            # A kill leaves this one, for `ask` to go on with.
            ask(Translator(trained), unfinished := path.with_suffix(".unfinished"))
            unfinished.replace(path)
        for other in set(self.folder.answers.glob(f"{start}-*")) - {path}:
            other.unlink()
        return path

    def _open(self) -> TrainedModel:
        given = getattr(self.config, self.flag)
        trained = open_model(given, self.config.cache_dir, self.flag)
        info = trained.info
        if info.task != self.config.task:
            raise UserError(f"--{self.flag}={given} is a model for {info.task}: give another.")
        try:
            trained = with_direction(trained, *self.direction)
        except UserError as error:
            if not all(self.direction):
                raise UserError(f"--{self.flag}={given}: {error}") from None
            raise UserError(
                f"--{self.flag}={given} does not translate {' to '.join(self.direction)}: give a "
                "model that does."
            ) from None
        return trained.with_decoding(
            engine="tensorflow"
            if unsupported_feature(info.architecture, info.task)
            else "ctranslate2",
            beam_size=self.config.teacher_beam_size or info.decoding.beam_size,
            batch_size=BATCH_SIZE,
            protect=True,  # For the checks.
        )


def read_rows(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        yield from (parse_json(line, path) for line in file)


def as_line(row: dict[str, Any]) -> bytes:
    return f"{json.dumps(row, ensure_ascii=False)}\n".encode()


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]
