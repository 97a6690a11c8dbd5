"""The folder of a run. docs/formats.md lists its files."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import atomic, remove, write_json
from t2t_keras.config.data import DataConfig
from t2t_keras.config.model import TransformerConfig
from t2t_keras.config.options import Options
from t2t_keras.config.run import RunConfig
from t2t_keras.config.training import TrainingConfig
from t2t_keras.model.costs import count_parameters
from t2t_keras.model.weights import Weights
from t2t_keras.storage import formats
from t2t_keras.storage.changes import Change, undone
from t2t_keras.storage.checkpoints import NAME, WEIGHTS, Checkpoint, Checkpoints
from t2t_keras.storage.stored_weights import in_npz
from t2t_keras.storage.trained import History, ModelInfo, TrainedModel
from t2t_keras.storage.vocabularies import read_vocabularies, vocabulary_files, write_vocabularies
from t2t_keras.vocabulary.vocabulary import Vocabularies

RESULT, OUTPUTS = "result.json", "test_outputs.json"

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, kw_only=True)
class CorpusInfo(Options):
    name: str
    pairs: int
    train_digest: str
    dev_digest: str
    languages: tuple[str, str] = ("", "")  # As the data names them.
    reading_version: int = 1  # Of the readers that made these pairs of the files.


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunInfo(Options):
    """What config.json holds."""

    settings: RunConfig
    architecture: TransformerConfig
    corpus: CorpusInfo
    started_from: str = ""
    published: str = ""  # See `History`.
    licence: str = ""
    inherited_notes: tuple[str, ...] = ()  # A credit outlives fine-tuning.
    parameters: int = 0  # Stored, as counting those of a plug-in would need its code.
    changes: tuple[Change, ...] = ()  # They led to `settings`, which are the latest.
    began_in: str = ""  # The folder, by which a copy finds its original.
    run_id: str = ""  # It keeps one run from replacing another at --save_to.
    directions: dict[str, str] = dataclasses.field(default_factory=dict)  # See `ModelInfo`.
    spelled_in_bytes: str = ""  # So is this.
    holds_out_files: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.first_training()  # It checks the old values of the changes.

    def first_training(self) -> TrainingConfig:
        """The settings that the run began with."""
        return TrainingConfig(**undone(self.settings.training.to_dict(), self.changes))

    def count_parameters(self) -> int:
        return self.parameters or count_parameters(self.architecture)

    def model_info(self, step: int, seconds: float = 0.0) -> ModelInfo:
        data = self.settings.data
        inherited = (f"Of the model that it started from: {note}" for note in self.inherited_notes)
        history = History(
            pairs=self.corpus.pairs,
            minutes=seconds / 60,
            training=self.first_training(),
            changes=tuple(str(change) for change in self.changes if change.step < step),
            started_from=self.started_from,
            published=self.published,
            licence=self.licence,
            notes=(*self.settings.card_note, *inherited),
        )
        return ModelInfo(
            architecture=self.architecture,
            decoding=self.settings.decoding,
            max_length=data.max_length,
            task=data.task,
            source_lang=data.source_lang or self.corpus.languages[0],
            target_lang=data.target_lang or self.corpus.languages[1],
            directions=self.directions,
            prefix=self.settings.prefix,
            spelled_in_bytes=self.spelled_in_bytes,
            corpus=self.corpus.name,
            step=step,
            history=history,
        )


class Outputs(NamedTuple):
    """A test set, and what a model made of it."""

    sources: list[str]
    references: list[str]
    outputs: list[str]


@dataclasses.dataclass(frozen=True)
class Result:
    model_dir: str
    corpus: str
    step: int
    test_bleu: float | None
    test_chrf: float | None
    test_loss: float
    signature: str
    export: str | None  # The version's folder. None with --noexport, or without TF Text.
    test_f1: float | None = None  # A parser has this in place of BLEU and chrF.
    # Of a run with `init_from`: the parent's `scores`, and the gain on the dev set.
    parent_scores: dict[str, float] = dataclasses.field(default_factory=dict)
    dev_gain: float | None = None
    blend: float | None = None  # The fine-tuned weights' share in the final model.
    test_tokenized_bleu: float | None = None  # The paper's kind, for a run under --noprotect.
    # Of a model with several: the `scores` of each, such as en-de. Its own are their means.
    directions: dict[str, dict[str, float]] = dataclasses.field(default_factory=dict)
    test_plugged_in: dict[str, float] = dataclasses.field(default_factory=dict)  # Its --metric.

    @property
    def scores(self) -> dict[str, float]:
        scores = {"bleu": self.test_bleu, "chrf": self.test_chrf, "f1": self.test_f1}
        scores |= self.test_plugged_in
        return {name: value for name, value in scores.items() if value is not None}


@dataclasses.dataclass(frozen=True)
class _Ending:
    """What result.json holds."""

    asked: dict[str, Any]
    result: Result


def read_model_info(folder: Path) -> ModelInfo:
    """From the config.json of a final model or an export."""
    info = formats.read_config_as(folder, ModelInfo)
    formats.convert({"max_length": info.max_length}, DataConfig, folder / formats.CONFIG)
    return info


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.checkpoints = Checkpoints(self.path / "checkpoints")
        self.metrics = self.path / "metrics.jsonl"
        self.events = self.path / "tensorboard"
        self.finals = self.path / "final"
        self.answers = self.path / "answers"  # Of a teacher, a back-translator or a scorer.
        self.base = self.path / "base.npz"  # The weights that a fine-tuning run began with.

    def exists(self) -> bool:
        return (self.path / formats.CONFIG).is_file()

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only trainer here. The system frees the lock however the process ends."""
        self._require_ours()
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path / ".lock")
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise UserError(
                f"Another process is training in {self.path}: stop it, or give another --model_dir."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def _require_ours(self) -> None:
        if self.exists():
            self.info()
            return
        ours = [self.checkpoints.folder, self.metrics, self.events, self.finals, self.base]
        ours += vocabulary_files(self.path)
        patterns = ("saved_model.pb", "*/saved_model.pb")
        others = (path for pattern in patterns for path in self.path.glob(pattern))
        if found := next((path for path in (*ours, *others) if path.exists()), None):
            raise UserError(
                f"{self.path} is not a run but holds {found.relative_to(self.path)}: give a new "
                "--model_dir, and --init_from to start from an export."
            )

    def info(self) -> RunInfo:
        content = formats.read_config(self.path)
        match content:
            case {"settings": {"data": {"protect": _} as data}}:  # Its name in earlier releases.
                data["train_with_masks"] = data.pop("protect")
        match content:
            case {"settings": {"data": dict() as data, "training": {"seed": seed}}}:
                data.setdefault("data_seed", seed)  # In earlier releases one seed drew all.
        return formats.convert(content, RunInfo, self.path / formats.CONFIG)

    def vocabularies(self) -> Vocabularies:
        return read_vocabularies(self.path)

    def describe(self, info: RunInfo, vocabularies: Vocabularies | None = None) -> None:
        formats.write_config(self.path, info.to_dict())
        if vocabularies:
            write_vocabularies(self.path, vocabularies)

    def write_base(self, weights: Weights) -> None:
        remove(self.base)
        if weights:
            with atomic(self.base) as partial:
                formats.write_arrays(partial, weights)

    def log_sizes(self) -> dict[str, int]:
        """How long the metrics and event files are now, for `rewind_logs`."""
        return {path.name: path.stat().st_size for path in self.logs()}

    def rewind_logs(self, sizes: dict[str, int]) -> None:
        """Forget what was logged after a checkpoint, so that each step shows once."""
        for path in self.logs():
            if path.name not in sizes:
                path.unlink()
            elif path.stat().st_size > sizes[path.name]:
                with path.open("r+b") as file:
                    file.truncate(sizes[path.name])

    def logs(self) -> list[Path]:
        return [path for path in (self.metrics, *self.events.glob("events.*")) if path.exists()]

    def write_final(self, model: TrainedModel) -> TrainedModel:
        """Keep the weights and settings that the run is scored and exported with.

        The model that it returns reads its weights from there, so it can forget them.
        """
        earlier = self.final_folders()
        with atomic(self.finals / str(int(earlier[-1].name) + 1 if earlier else 1)) as partial:
            partial.mkdir()
            formats.write_config(partial, model.info.to_dict())
            formats.write_arrays(partial / WEIGHTS, model.weights)
        for folder in earlier:
            remove(folder)
        return dataclasses.replace(model, weights=in_npz(self.final_folders()[-1] / WEIGHTS))

    def describe_final(self, info: ModelInfo) -> None:
        formats.write_config(self.final_folders()[-1], info.to_dict())

    def write_result(self, result: dict[str, Any]) -> None:
        write_json(self.final_folders()[-1] / RESULT, result)

    def result(self) -> dict[str, Any] | None:
        """What `write_result` said of the final model, if the run got that far."""
        if not (path := self._final_file(RESULT)):
            return None
        return dataclasses.asdict(formats.convert(formats.read_json(path), _Ending, path))

    def write_outputs(self, outputs: Outputs) -> None:
        write_json(self.final_folders()[-1] / OUTPUTS, outputs._asdict())

    def outputs(self) -> Outputs | None:
        if not (path := self._final_file(OUTPUTS)):
            return None
        content = formats.read_json(path)
        outputs = formats.convert([content.get(name) for name in Outputs._fields], Outputs, path)
        if len(set(map(len, outputs))) > 1 or not outputs.sources:
            raise formats.DamagedError(path, "its three lists are empty or differ in length")
        return outputs

    def metric_rows(self) -> list[dict[str, float]]:
        """Without a last row that is still being written."""
        text = self.metrics.read_bytes() if self.metrics.exists() else b""
        lines = filter(bytes.strip, text.split(b"\n")[:-1])
        rows = [formats.parse_json(line, self.metrics) for line in lines]
        if not all("step" in row for row in rows):
            raise formats.DamagedError(self.metrics, "a row has no step")
        return formats.convert(rows, list[dict[str, float]], self.metrics)

    def _final_file(self, name: str) -> Path | None:
        paths = (folder / name for folder in self.final_folders()[-1:])
        return next(filter(Path.exists, paths), None)

    def final_folders(self) -> list[Path]:
        folders = (path for path in self.finals.glob("*") if path.name.isdecimal())
        return sorted(folders, key=lambda path: int(path.name))

    def trained_model(self) -> TrainedModel:
        """The final model, or the newest checkpoint of a run that has never ended."""
        run, steps = self.info(), self.checkpoints.steps()
        if finals := self.final_folders():
            info = read_model_info(finals[-1])
            if steps and steps[-1] > info.step:
                log.info(f"Using the model of step {info.step:,}, at which {self.path} last ended.")
            return TrainedModel(info, self.vocabularies(), in_npz(finals[-1] / WEIGHTS))
        if not steps:
            raise UserError(f"{self.path} has no checkpoint yet: train in it first.")
        newest = self.checkpoints.newest(with_optimizer=False)
        log.info(f"{self.path} has not ended, so this is its checkpoint of step {newest.step:,}.")
        return self._model_at(run, newest)

    def checkpoint_model(self, name: str) -> TrainedModel:
        """The weights of that step, neither averaged nor blended."""
        return self._model_at(self.info(), self.checkpoints.named(name))

    def _model_at(self, run: RunInfo, checkpoint: Checkpoint) -> TrainedModel:
        return TrainedModel(
            run.model_info(checkpoint.step), self.vocabularies(), checkpoint.weights
        )


def checkpoint_at(path: Path) -> tuple[RunFolder, str] | None:
    """The run and the name of RUN/checkpoints/step-N, or of its weights. That need not exist.

    The name is "" for RUN/checkpoints itself.
    """
    # The path may be a link to a checkpoint, and the run's checkpoints a link to another disk.
    for place in (Path(os.path.abspath(path)), path.resolve()):
        place = place.parent if place.name == WEIGHTS else place
        name = place.name if NAME.fullmatch(place.name) else ""
        folder = place.parent if name else place
        run = RunFolder(folder.parent)
        # Other tools also write a config.json, and keep whole models under such names.
        is_model = RunFolder(place).exists() or not (name or run.checkpoints.steps())
        if folder == run.checkpoints.folder and run.exists() and not is_model:
            return run, name
    return None
