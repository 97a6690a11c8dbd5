"""What the protocols share: choosing a model, and running work for as long as it is wanted."""

import asyncio
import contextvars
import functools
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from t2t_keras.base.errors import UserError
from t2t_keras.config.direction import Direction
from t2t_keras.config.server import ServerConfig
from t2t_keras.server.errors import ApiError
from t2t_keras.server.glossaries import Glossaries, StoredGlossary
from t2t_keras.server.language_detection import detect
from t2t_keras.server.opening import Opened
from t2t_keras.server.sharing import is_abandoned
from t2t_keras.server.terms import Terms, entries_for
from t2t_keras.server.uploads import Upload, Uploads
from t2t_keras.server.versions import Versions
from t2t_keras.text.checks import Report
from t2t_keras.text.directions import best_directions, describe
from t2t_keras.text.languages import Language
from t2t_keras.translation.files import texts_of
from t2t_keras.translation.translator import Translation, Translator

DOCUMENTS_AT_ONCE = 4

Result = TypeVar("Result")


class Route(NamedTuple):
    """A model in one direction."""

    name: str
    opened: Opened
    direction: Direction
    confidence: float = 1.0  # In the source language, where that was detected.


class Answer(NamedTuple):
    translations: list[Translation]  # Best first.
    flags: tuple[str, ...]


class Service:
    def __init__(self, models: Sequence[Versions], config: ServerConfig) -> None:
        self.models, self.config = models, config
        self.glossaries = Glossaries(config.glossary_dir)
        self.terms = Terms(config.glossary)
        self.uploads = Uploads(config.keep_files_minutes)
        self.characters = self.waiting_texts = 0
        self.is_closing: Callable[[], bool] = lambda: False
        self._documents = ThreadPoolExecutor(DOCUMENTS_AT_ONCE)

    def routes(self) -> dict[Direction, Route]:
        """Of two models for one direction, the first that was named answers."""
        found: dict[Direction, Route] = {}
        for model in self.models:
            for direction in model.opened.directions if model.opened else ():
                assert model.opened
                found.setdefault(direction, Route(model.name, model.opened, direction))
        return found

    def languages(self, side: int) -> list[str]:
        return sorted({Language.of(direction[side]).tag for direction in self.routes()} - {""})

    def route(self, source: str, target: str, text: str = "") -> Route:
        """With no `source`, the text's language decides among the models for the target."""
        routes = self.routes()
        fitting = _fitting(tuple(routes), source, target)
        if not fitting:
            asked = f"{source[:20] or 'auto'} to {target[:20]}"
            raise ApiError(f"{asked} is not supported: this server has {describe(routes)}.")
        ranked = [] if source else detect(text, (direction[0] for direction in fitting))
        likeliest, confidence = ranked[0] if ranked else (fitting[0][0], 1.0)
        direction = next(each for each in fitting if each[0] == likeliest)
        return routes[direction]._replace(confidence=confidence)

    def check_count(self, texts: list[str]) -> None:
        if len(texts) > self.config.max_batch_size:
            raise ApiError(f"Give at most {self.config.max_batch_size} texts at once.")

    async def translate(
        self,
        route: Route,
        texts: list[str],
        glossary_id: str = "",
        n_best: int = 1,
        split_sentences: bool = True,
        **options: Any,
    ) -> list[Answer]:
        stored = self._stored(glossary_id, route)
        self.check_count(texts)
        if self.waiting_texts >= self.config.max_queue_size:
            raise ApiError("Too many texts are waiting: try again later.", 429)

        def work() -> list[Answer]:
            own, _ = route.opened.in_direction(route.direction)
            trained = own.trained.with_decoding(protect=True, split_sentences=split_sentences)
            flags: dict[int, tuple[str, ...]] = {}
            results = Translator(trained, own.engine).stream(
                texts,
                min(n_best, trained.info.decoding.beam_size),
                warn=False,
                glossary=self.terms.glossary(route.direction, stored),
                on_flags=flags.__setitem__,
                **options,
            )
            return [Answer(each, flags.get(number, ())) for number, each in enumerate(results, 1)]

        self.waiting_texts += len(texts)
        try:
            async with asyncio.timeout(self.config.timeout_seconds):
                answers = await while_wanted(work)
        except TimeoutError:
            raise ApiError("It took too long: send less at once, or a file.", 504) from None
        finally:
            self.waiting_texts -= len(texts)
        self.characters += sum(map(len, texts))
        return answers

    def document_job(
        self, upload: Upload, source: str, target: str, glossary_id: str
    ) -> Callable[[], Report]:
        """The choices are checked now, and the job is for `translate_document`."""
        route = self.route(source, target)
        self._stored(glossary_id, route if source else None)

        def work() -> Report:
            upload.status = "translating"
            text = "\n".join(texts_of(upload.source))
            chosen, upload.characters = self.route(source, target, text), len(text)
            glossary = self.terms.glossary(chosen.direction, self._stored(glossary_id, chosen))
            translator, _ = chosen.opened.in_direction(chosen.direction)
            return translator.translate_file(upload.source, upload.translation, glossary=glossary)

        return work

    async def translate_document(self, upload: Upload, job: Callable[[], Report]) -> Report:
        """Its state is kept in `upload`, for a client that comes back to ask."""
        try:
            report = await while_wanted(job, self._documents)
            upload.status = "done"
            self.characters += upload.characters
            return report
        except (UserError, ApiError) as error:
            upload.error = str(error).replace(str(upload.source), upload.name)
            raise ApiError(upload.error) from None
        finally:
            upload.source.unlink(missing_ok=True)
            upload.status, upload.since = (
                upload.status if upload.status == "done" else "error",
                time.monotonic(),
            )

    def _stored(self, glossary_id: str, route: Route | None) -> StoredGlossary | None:
        stored = self.glossaries.get(glossary_id) if glossary_id else None
        if stored and route and not entries_for(stored, route.direction):
            raise ApiError(f"The glossary has no entries for {describe([route.direction])}.")
        return stored


async def while_wanted(
    work: Callable[[], Result], pool: ThreadPoolExecutor | None = None
) -> Result:
    """In a thread. Once nobody awaits it, it ends after the batch that is under way."""
    context, is_over = contextvars.copy_context(), False
    context.run(is_abandoned.set, lambda: is_over)
    try:
        return await asyncio.get_running_loop().run_in_executor(pool, context.run, work)
    finally:
        is_over = True


@functools.lru_cache(maxsize=256)
def _fitting(directions: tuple[Direction, ...], source: str, target: str) -> list[Direction]:
    if not all(Language.of(each) for each in (source, target) if each):
        return [each for each in directions if each[1] == target and source in ("", each[0])]
    # The same language in another region is better than none.
    bare = Direction(Language.of(source).code, Language.of(target).code)
    return best_directions(list(directions), Direction(source, target)) or best_directions(
        list(directions), bare
    )
