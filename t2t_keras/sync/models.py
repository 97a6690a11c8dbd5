"""The model, the glossary and the memory of each language. None is opened before it is needed."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.config.direction import Direction
from t2t_keras.config.sync import SyncConfig
from t2t_keras.pretrained.loading import open_model
from t2t_keras.storage.directions import directions_of, with_direction
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.sync.patterns import LANG, Pattern
from t2t_keras.sync.spelling import tags_of
from t2t_keras.text.directions import best_directions, describe
from t2t_keras.text.glossary import Glossary
from t2t_keras.translation.glossary_and_memory import read_indices, read_terms
from t2t_keras.translation.memory import Memory
from t2t_keras.translation.protected import ProtectedTranslator
from t2t_keras.translation.translator import Translator

Model = str | Path | Translator
Translators = Callable[[str], ProtectedTranslator]  # By language.
READERS: dict[str, Callable[[str, Direction], list[Any]]] = {
    "glossary": read_terms,
    "memory": read_indices,
}

log = logging.getLogger(__name__)


class Models:
    def __init__(
        self,
        config: SyncConfig,
        models: Sequence[Model],
        load: Callable[[TrainedModel], Translator],
    ) -> None:
        self._config, self._unopened, self._load = config, list(models), load
        self._source_lang, self._languages = tags_of(config)
        self._offered: dict[Direction, TrainedModel | Translator] = {}
        self._pairs: dict[str, dict[str, list[Any]]] = {}  # By flag and language.
        self._loaded: dict[str, ProtectedTranslator] = {}

    def direction(self, language: str) -> Direction:
        """That of the model which fits best. Models after one for just this one stay unopened."""
        wanted = Direction(self._source_lang, language)
        while self._unopened and wanted not in self._offered:
            self._open(self._unopened.pop(0))
        if fitting := best_directions(list(self._offered), wanted):
            return fitting[0]
        offer = f", only {describe(self._offered)}" if self._offered else ""
        suggestion = f"hf://Helsinki-NLP/opus-mt-{wanted.source}-{language.partition('-')[0]}"
        raise UserError(
            f"No --model_dir translates {describe([wanted])}{offer}: add one, such as "
            f"--model_dir={suggestion}."
        )

    def translator(self, language: str) -> ProtectedTranslator:
        """One is held at a time."""
        if language not in self._loaded:
            self._loaded.clear()
            model = self._offered[self.direction(language)]
            source_lang = self._source_lang
            if not isinstance(model, Translator):
                model = self._load(with_direction(model, source_lang, language))
            terms = self._aid("glossary", language)
            self._loaded[language] = ProtectedTranslator(
                model.trained,
                model.engine,
                glossary=Glossary(terms, source_lang, language) if terms else None,
                in_document=True,
                tries_again=model.tries_again,
            )
        return self._loaded[language]

    def memory(self, language: str) -> Memory:
        self._aid("glossary", language)  # So that a fault in it shows before any work.
        return Memory(self._aid("memory", language), Direction(self._source_lang, language))

    def _open(self, model: Model) -> None:
        opened = model if isinstance(model, Translator) else open_model(model)
        info = opened.trained.info if isinstance(opened, Translator) else opened.info
        if not info.translates:
            raise UserError(f"--model_dir={model} is for {info.purpose}: give one that translates.")
        if info.needs_prefix:
            raise UserError(
                f"--model_dir={model} names no languages: export it with --prefix and "
                "--target_lang, and give that export."
            )
        for direction in [info.direction] if opened is model else directions_of(info):
            self._offered.setdefault(direction, opened)

    def _aid(self, flag: str, language: str) -> list[Any]:
        if flag not in self._pairs:
            self._pairs[flag] = {each: [] for each in self._languages}
            for name in getattr(self._config, flag):
                self._read_aid(flag, name)
        return self._pairs[flag][language]

    def _read_aid(self, flag: str, name: str) -> None:
        """A file need not serve every language, but it has to serve one."""
        errors = {}
        for language, pairs in self._pairs[flag].items():
            path = Pattern(os.path.expanduser(name)).path((), language) if LANG in name else name
            try:
                pairs += READERS[flag](path, Direction(self._source_lang, language))
            except UserError as error:
                errors[language] = error
        if len(errors) == len(self._pairs[flag]):
            raise next(iter(errors.values()))
        for language, cause in errors.items():
            log.warning(f"--{flag}={name} is not used for {language}. {cause}")
