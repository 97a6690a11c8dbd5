"""What the protocols share: choosing a model and a direction, and translating with them."""

import asyncio
import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from t2t_keras.config.direction import Direction
from t2t_keras.config.server import ServerConfig
from t2t_keras.formats.document import Document, Source
from t2t_keras.formats.registry import format_of, read_document
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.server.corrections import Corrections
from t2t_keras.server.errors import ApiError
from t2t_keras.server.glossaries import Glossaries, StoredGlossary
from t2t_keras.server.language_detection import likeliest
from t2t_keras.server.memories import Memories
from t2t_keras.server.model import ServedModel
from t2t_keras.server.parts import results_by_parts
from t2t_keras.server.scheduler import Scheduler
from t2t_keras.server.terms import Terms, entries_for
from t2t_keras.server.uploads import Upload, Uploads
from t2t_keras.server.versions import Watcher
from t2t_keras.text.directions import best_directions, describe
from t2t_keras.text.languages import Language
from t2t_keras.translation.files import translate_document
from t2t_keras.translation.report import Report
from t2t_keras.translation.translator import Result, Translator


class Service:
    def __init__(self, paths: Mapping[str, Path], config: ServerConfig) -> None:
        """`paths` are those of the models, by their names."""
        self.scheduler, self.config = Scheduler(config), config
        self.watchers = [Watcher(name, path, self._load) for name, path in paths.items()]
        self.glossaries = Glossaries(config.glossary_dir)
        self.terms = Terms(config.glossary)
        self.corrections = Corrections(config.correction_dir)
        self.memories = Memories(config.memory, self.corrections)
        self.uploads = Uploads(config.keep_files_minutes)
        self.characters = 0
        self.is_closing: Callable[[], bool] = lambda: False

    def _load(self, path: Path, version: int) -> ServedModel:
        model = ServedModel(path, version, self.config, self.scheduler)
        for translator in model.translators.values():
            self.memories.prepare(translator)
        return model

    def directions(self) -> dict[Direction, Watcher]:
        """Of two models for one direction, the first that was named answers."""
        found: dict[Direction, Watcher] = {}
        for watcher in self.watchers:
            for direction in watcher.model.translators if watcher.model else ():
                found.setdefault(direction, watcher)
        return found

    def translator(self, direction: Direction) -> Translator:
        return self._model(direction).translators[direction]

    def _model(self, direction: Direction) -> ServedModel:
        watcher = self.directions().get(direction)
        if not (watcher and watcher.model):
            raise ApiError("The server does not have this direction: load the page again.")
        return watcher.model

    def languages(self, side: int) -> list[str]:
        return sorted({Language.of(direction[side]).tag for direction in self.directions()} - {""})

    def fitting(self, source: str, target: str) -> list[Direction]:
        return _fitting(tuple(self.directions()), source, target)

    def choose(self, source: str, target: str, text: str = "") -> Direction:
        """With no `source`, the language of `text` decides, which is work for a thread."""
        if not (fitting := self.fitting(source, target)):
            asked, served = f"{source[:20] or 'auto'} to {target[:20]}", describe(self.directions())
            raise ApiError(f"{asked} is not supported: this server has {served}.")
        if source or not text:
            return fitting[0]
        sources = [each.source for each in fitting]
        return fitting[sources.index(likeliest(text, sources))]

    async def choose_each(self, source: str, target: str, texts: list[str]) -> list[Direction]:
        if source:
            return [self.choose(source, target)] * len(texts)
        return await asyncio.to_thread(lambda: [self.choose("", target, text) for text in texts])

    async def translate(
        self,
        direction: Direction,
        texts: list[str],
        glossary_id: str = "",
        n_best: int = 1,
        split_sentences: bool = True,
        **options: Any,
    ) -> list[list[Result]]:
        """For each text, best first."""
        own = self.translator(direction)
        split_sentences = split_sentences and own.trained.info.translates
        given = repr({name: value for name, value in options.items() if value})
        settings = direction, glossary_id, n_best, split_sentences, given

        def work(texts: list[str]) -> list[list[Result]]:
            trained = own.trained.with_decoding(protect=True, split_sentences=split_sentences)
            stored = self._stored(glossary_id, direction)
            options["glossary"] = self.terms.glossary(direction, stored)
            options["memory"] = self.memories.memory(own)
            most = min(n_best, trained.info.decoding.beam_size)
            translator = Translator(trained, own.engine)
            return results_by_parts(translator, texts, most, warn=False, **options)

        results = await self._model(direction).joiner.run(settings, work, texts)
        self.characters += sum(map(len, texts))
        return results

    def document_job(
        self, upload: Upload, source: str, target: str, glossary_id: str
    ) -> Callable[[], Report]:
        """The choices are checked now, and the job is for `translate_document`."""
        direction = self.choose(source, target)
        self._stored(glossary_id, direction if source else None)

        def read(translator: Translator) -> Document:
            file = Source(DataFile(upload.source), "", *translator.trained.info.direction)
            return read_document(format_of(upload.source) or "lines", file)

        def work() -> Report:
            upload.status, translator = "translating", self.translator(direction)
            text = "\n".join((document := read(translator)).texts())
            chosen, upload.characters = self.choose(source, target, text), len(text)
            if chosen != direction:  # A catalogue is read for its languages.
                document = read(translator := self.translator(chosen))
            glossary = self.terms.glossary(chosen, self._stored(glossary_id, chosen))
            memory = self.memories.memory(translator)
            data, report = translate_document(
                translator.trained, translator.engine, document, True, glossary, memory
            )
            upload.translation.write_bytes(data)
            return report

        return work

    async def translate_document(self, upload: Upload, job: Callable[[], Report]) -> Report:
        """Its state is kept in `upload`, for a client that comes back to ask."""
        try:
            report = await self.scheduler.run_document(job)
        except ApiError as error:
            upload.end(error)
            raise ApiError(upload.error, error.status) from None
        upload.end()
        self.characters += upload.characters
        return report

    def _stored(self, glossary_id: str, direction: Direction | None) -> StoredGlossary | None:
        stored = self.glossaries.get(glossary_id) if glossary_id else None
        if stored and direction and not entries_for(stored, direction):
            raise ApiError(f"The glossary has no entries for {describe([direction])}.")
        return stored


@functools.lru_cache(maxsize=256)
def _fitting(directions: tuple[Direction, ...], source: str, target: str) -> list[Direction]:
    if not all(Language.of(each) for each in (source, target) if each):
        return [each for each in directions if each[1] == target and source in ("", each[0])]
    # A source in another script may still be read, but the target's script was asked for.
    bare = Direction(Language.of(source).code, target)
    return best_directions(list(directions), Direction(source, target)) or best_directions(
        list(directions), bare
    )
