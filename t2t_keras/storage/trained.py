"""A trained model, whichever kind of folder it came from."""

import dataclasses
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from t2t_keras.base.errors import UserError
from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.direction import Direction
from t2t_keras.config.model import TransformerConfig
from t2t_keras.config.options import Options
from t2t_keras.config.tasks import TASKS
from t2t_keras.config.training import TrainingConfig
from t2t_keras.storage.stored_weights import StoredWeights
from t2t_keras.text.directions import is_translation
from t2t_keras.text.punctuation import PROSE_SIGNS
from t2t_keras.vocabulary.vocabulary import Vocabularies


@dataclasses.dataclass(frozen=True, kw_only=True)
class History(Options):
    """How a model came to be, for its card."""

    pairs: int = 0
    minutes: float = 0.0
    training: TrainingConfig = dataclasses.field(default_factory=TrainingConfig)
    changes: tuple[str, ...] = ()  # To `training`, which is as the run began, and to the rest.
    started_from: str = ""
    notes: tuple[str, ...] = ()
    scores: dict[str, float] = dataclasses.field(default_factory=dict)
    scored_on: str = ""
    # The published model that it is, or descends from.
    published: str = ""
    licence: str = ""


@dataclasses.dataclass(frozen=True, kw_only=True)
class ModelInfo(Options):
    """All but the weights and the vocabulary. It holds no path, as an export travels."""

    architecture: TransformerConfig
    decoding: DecodingConfig
    max_length: int
    task: str = "translation"
    source_lang: str = ""
    target_lang: str = ""
    # Of a model with several directions: for each "SOURCE>TARGET", the text before every source.
    directions: dict[str, str] = dataclasses.field(default_factory=dict)
    prefix: str = ""  # What its user gave as --prefix. The source's vocabulary has the ids.
    needs_prefix: bool = False  # A published T5 that names no task cannot run without one.
    # Characters that have no piece, and that the model has learned to read in bytes.
    spelled_in_bytes: str = ""
    corpus: str = ""
    step: int = 0
    history: History = dataclasses.field(default_factory=History)

    def __post_init__(self) -> None:
        self.decoding.check_task(self.task)

    @property
    def direction(self) -> Direction:
        return Direction(self.source_lang, self.target_lang)

    @property
    def translates(self) -> bool:
        """A parser does not, nor does a T5 under a prefix such as "summarize: "."""
        has_other_task = self.prefix and not is_translation(self.direction)
        return TASKS[self.task].target_is_text and not has_other_task

    @property
    def purpose(self) -> str:
        """Of a model that does not translate, for a message."""
        if not self.prefix:
            return self.task
        return f'"{self.prefix.strip()}" (if that asks for a translation, add --target_lang)'


@dataclasses.dataclass(frozen=True)
class TrainedModel:
    info: ModelInfo
    vocabularies: Vocabularies
    weights: Mapping[str, np.ndarray]
    export: Path | None = None  # The SavedModel that it was read from.
    ctranslate2: Path | None = None  # Or the CTranslate2 export, whose weights cannot be read.
    is_published: bool = False  # Or the Hub's files.
    cache_dir: str = ""  # Where it is converted for CTranslate2.
    others: tuple["TrainedModel", ...] = ()  # Of an ensemble, the members after this one.

    @property
    def members(self) -> tuple["TrainedModel", ...]:
        """One model is an ensemble of one."""
        return (self, *self.others)

    def refuse_ensemble(self, cause: str) -> None:
        if self.others:
            raise UserError(f"An ensemble {cause}: give one of its models.")

    @property
    def room(self) -> int:
        """The most pieces of text in one source, beside its prefix and end piece."""
        return self.info.max_length - len(self.vocabularies.source.framed([]))

    @property
    def protects(self) -> bool:
        return self.info.decoding.protect and self.info.translates

    @property
    def splits_sentences(self) -> bool:
        """A parser's line is one sentence, unless its user says otherwise."""
        asked = self.info.decoding.split_sentences
        return self.protects if asked is None else asked

    @property
    def splits_pieces(self) -> bool:
        """Whether sentences are found among a text's pieces. Protection finds them before that."""
        return self.splits_sentences and not self.protects

    def unreadable(self, texts: Iterable[str]) -> list[str]:
        return self.vocabularies.source.unlearned(texts, self.info.spelled_in_bytes)

    @property
    def unknown_signs(self) -> str:
        """The punctuation that the model cannot read. It gets a plain twin, and no mask."""
        return "".join(sign for sign in PROSE_SIGNS if self.unreadable([sign]))

    def forget_weights(self) -> None:
        """Those that came from a file. They are read again if they are needed."""
        if isinstance(self.weights, StoredWeights):
            self.weights.forget()

    def in_memory(self) -> Self:
        """With its weights read, so that it outlives its files."""
        others = tuple(each.in_memory() for each in self.others)
        return dataclasses.replace(self, weights=dict(self.weights), others=others)

    def with_decoding(self, **settings: Any) -> Self:
        """The same model with other fields of `DecodingConfig`."""
        decoding = dataclasses.replace(self.info.decoding, **settings)
        return dataclasses.replace(self, info=dataclasses.replace(self.info, decoding=decoding))
