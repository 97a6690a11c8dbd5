"""Text in, text out."""

import copy
import dataclasses
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from t2t_keras import plugins
from t2t_keras.config import SamplingConfig
from t2t_keras.directions import with_direction
from t2t_keras.errors import UserError
from t2t_keras.loading import open_model
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.tasks import TASKS
from t2t_keras.text.checks import Report
from t2t_keras.text.cleaning import clean
from t2t_keras.text.glossary import Glossary
from t2t_keras.text.memory import Memory
from t2t_keras.text.segments import Segment, written
from t2t_keras.text.splitting import Splitter, join
from t2t_keras.text.tags import escaped
from t2t_keras.translation.aids import Pairs, as_glossary, as_memory
from t2t_keras.translation.engine import Engine, engine_name, open_engine, with_settings
from t2t_keras.translation.protected import ProtectedTranslator
from t2t_keras.translation.repeats import RememberingSearch
from t2t_keras.translation.sampling import SamplingEngine
from t2t_keras.translation.scoring import mean_log_probabilities

CHUNK_BATCHES = 64  # How many batches are sorted by length together.

log = logging.getLogger(__name__)


class Translation(NamedTuple):
    text: str
    score: float  # The log probability over the length penalty.


class Attention(NamedTuple):
    """The weights are [layers, heads, queries, keys]."""

    source: list[str]
    target: list[str]  # From start piece to end piece: the decoder reads i and gives i + 1.
    encoder: np.ndarray
    decoder: np.ndarray
    cross: np.ndarray


class Translator:
    sampling = SamplingConfig()
    tries_again = True  # A sentence that fails a check goes to the model in other ways.

    def __init__(self, trained: TrainedModel, engine: Engine | None = None) -> None:
        self.trained, self.engine = trained, engine or open_engine(trained)
        pieces = trained.vocabularies.source.pieces
        self.split = Splitter(pieces, trained.room, trained.splits_sentences)

    @classmethod
    def load(
        cls,
        path: str | Path,
        plugin: Any = (),
        *,
        source_lang: str = "",
        target_lang: str = "",
        **decoding: Any,
    ) -> Self:
        """Open a run, an export or hf://OWNER/NAME. `engine` and the like replace its own."""
        plugins.load(plugin)
        sampling = SamplingConfig(**_take_sampling(decoding))
        trained = with_direction(open_model(path), source_lang, target_lang)
        trained = with_settings(trained, **decoding)
        loaded = cls(trained.in_memory() if engine_name(trained) == "tensorflow" else trained)
        loaded.sampling = sampling
        return loaded

    @property
    def model(self) -> Any:
        """The Keras `Transformer`."""
        return self._with_tensorflow.model

    @property
    def pipeline(self) -> Any:
        return self._with_tensorflow.pipeline

    @cached_property
    def _with_tensorflow(self) -> Any:
        from t2t_keras.translation.tensorflow_engine import TensorFlowEngine

        is_one = isinstance(self.engine, TensorFlowEngine)
        return self.engine if is_one else TensorFlowEngine(self.trained)

    def translate(self, texts: Iterable[str], **options: Any) -> list[str]:
        """One translation for each text, which is blank only if the text is.

        It takes the options of `stream`, such as `glossary`, `memory`, `tags` and `sample`.
        """
        return [best.text for best, *_ in self.stream(texts, **options)]

    def n_best(
        self, texts: Iterable[str], n: int | None = None, **options: Any
    ) -> list[list[Translation]]:
        """For each text up to `n` translations, best first: the whole beam by default."""
        return list(self.stream(texts, n or self.trained.info.decoding.beam_size, **options))

    def translate_file(self, input: str | Path, output: str | Path, **options: Any) -> Report:
        """A file, or a folder of them, in the same format. See `files.translate_files`."""
        from t2t_keras.translation.files import translate_files

        translator = copy.copy(self)
        translator.engine = self._engine_for(**_take_sampling(options))
        paths = Path(input).expanduser(), Path(output).expanduser()
        return translate_files(translator, *paths, **options)

    def score(self, pairs: Iterable[tuple[str, str]]) -> list[float]:
        """For each source and target, the mean log probability of a target piece."""
        return list(mean_log_probabilities(self.trained, self.engine, pairs))

    def _engine_for(self, **sampling: Any) -> Engine:
        config = dataclasses.replace(self.sampling, **sampling)
        return SamplingEngine(self.engine, self.trained, config) if config.sample else self.engine

    def attention(self, text: str, translation: str | None = None) -> Attention:
        """The weights of every head, for the model's own translation or for a given one."""
        source, target = self.trained.vocabularies
        (source_ids,) = source.encode([text])
        self._require_one_part(source_ids)
        if translation is None:
            target_ids = join(self.engine.search(self.split(source_ids), 1))[0].ids
        else:
            self._require_one_part(*target.encode([translation]))
            target_ids = target.framed(*target.encode([translation]))
        source_ids = source.framed(source_ids)
        sources, targets = source.pieces, target.pieces
        return Attention(
            [sources[each] for each in source_ids],
            [targets[each] for each in (target.start_id, *target_ids)],
            *self._with_tensorflow.attention(source_ids, target_ids),
        )

    def _require_one_part(self, ids: list[int]) -> None:
        if not 0 < len(ids) <= self.split.limit:
            raise UserError(
                f"The text has {len(ids):,} pieces: give a sentence of 1 to {self.split.limit}."
            )

    def stream(
        self,
        texts: Iterable[str],
        n_best: int = 1,
        interactive: bool = False,
        warn: bool = True,
        has_paused: Callable[[], bool] = lambda: False,
        *,
        glossary: Pairs | Glossary | None = None,
        memory: Pairs | Memory | None = None,
        tags: str = "",
        ignored_tags: Iterable[str] = (),
        accelerator_marks: str | None = None,
        on_flags: Callable[[int, tuple[str, ...]], object] = lambda number, flags: None,
        **sampling: Any,
    ) -> Iterator[list[Translation]]:
        """`n_best` without holding all texts.

        It reads ahead to fill its batches, but not if `interactive`, nor while `has_paused()`.
        `on_flags` gets the number, from 1, of each text that a check flags.
        With `sample`, `temperature`, `top_p` and `seed`, the n best are n draws.
        """
        info, decoding = self.trained.info, self.trained.info.decoding
        if isinstance(texts, str):
            raise UserError("Give a list of texts, such as translate([text]), and not one string.")
        engine = self._engine_for(**sampling)
        is_sampling = isinstance(engine, SamplingEngine)
        if n_best < 1 or (n_best > decoding.beam_size and not is_sampling):
            raise UserError(f"--n_best={n_best} needs a --beam_size of at least that: raise it.")
        aids = as_glossary(glossary, info), tags, ignored_tags, as_memory(memory, info)
        if any(aids) and not TASKS[info.task].target_is_text:
            raise UserError(f"The model is for {info.task}: give no glossary, memory or tags.")
        protects = TASKS[info.task].target_is_text and (decoding.protect or any(aids))
        protected = ProtectedTranslator(
            self.trained,
            engine,
            n_best,
            *aids,
            accelerator_marks=accelerator_marks,
            tries_again=self.tries_again,
        )
        search = RememberingSearch(engine, n_best)
        size = 1 if interactive else decoding.batch_size * CHUNK_BATCHES
        # The draws depend on the batches, so a pipe's pauses must not shape those.
        for chunk in _chunks(texts, size, lambda: not is_sampling and has_paused()):
            if warn and not (protects and self.trained.splits_sentences):
                self._warn_of_long_lines(chunk)
            if not protects:
                yield from self._translate(list(chunk.values()), search)
                continue
            segments: list[Segment] = [[text] for text in chunk.values()]
            for number, segment, ranked in zip(chunk, segments, protected(segments), strict=True):
                if ranked[0].flags:
                    on_flags(number, ranked[0].flags)
                found: dict[str, float] = {}
                for each in ranked:
                    is_markup = tags and each.segment is not segment
                    found.setdefault(
                        written(each.segment, escaped if is_markup else str), each.score
                    )
                yield list(itertools.starmap(Translation, found.items()))

    def _warn_of_long_lines(self, chunk: dict[int, str]) -> None:
        limit = self.split.limit
        long = {number: text for number, text in chunk.items() if 4 * len(text) >= limit}
        sources = self.trained.vocabularies.source.encode(long.values()) if long else []
        for number, ids in zip(long, sources, strict=True):
            if len(ids) > limit:
                log.warning(
                    f"Line {number} is longer than --max_length={self.trained.info.max_length} "
                    "pieces, so it is split, translated in parts and joined."
                )

    def _translate(
        self, texts: list[str], search: RememberingSearch
    ) -> Iterator[list[Translation]]:
        """The model's own text, which is also the SavedModel's."""
        sources = self.trained.vocabularies.source.encode(texts)
        parts = [self.split(ids) for ids in sources]
        searched = iter(search(list(itertools.chain.from_iterable(parts))))
        decode = self.trained.vocabularies.target.decode
        for text, own in zip(texts, parts, strict=True):
            found: dict[str, float] = {}
            for ids, score in join([next(searched) for _ in own]):
                # A model that says only spaces has no translation: keep the text.
                found.setdefault(decode(ids) or clean(text), score)
            yield list(itertools.starmap(Translation, found.items()))


def _take_sampling(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.pop(name) for name in SamplingConfig().to_dict() if name in options}


def _chunks(
    texts: Iterable[str], size: int, has_paused: Callable[[], bool]
) -> Iterator[dict[int, str]]:
    """The texts by their numbers from 1."""
    chunk = {}
    for number, text in enumerate(texts, 1):
        chunk[number] = text
        if len(chunk) == size or has_paused():
            yield chunk
            chunk = {}
    if chunk:
        yield chunk
