"""Text in, text out."""

import dataclasses
import functools
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.config.decoding import DecodingConfig, SamplingConfig
from t2t_keras.config.direction import Direction
from t2t_keras.engines.choice import engine_name, open_engine, with_settings
from t2t_keras.engines.engine import Engine
from t2t_keras.engines.sampling import SamplingEngine
from t2t_keras.pretrained.loading import open_ensemble
from t2t_keras.storage.directions import with_direction
from t2t_keras.storage.fitted import from_keras
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.glossary import Glossary
from t2t_keras.text.segments import Judgement, Segment, SentencePair, written
from t2t_keras.text.sentences import sentence_pairs
from t2t_keras.text.tags import escaped
from t2t_keras.translation.attention import Attention, Pass, side_by_side
from t2t_keras.translation.files import FILE_OPTIONS, translate_files
from t2t_keras.translation.glossary_and_memory import Pairs, as_glossary, as_memory
from t2t_keras.translation.memory import Memory
from t2t_keras.translation.protected import ProtectedTranslator
from t2t_keras.translation.report import Details, Report
from t2t_keras.translation.scoring import likelihoods
from t2t_keras.translation.search import TextSearch, Translation
from t2t_keras.vocabulary.vocabulary import Vocabularies, Vocabulary

CHUNK_BATCHES = 64  # How many batches are sorted by length together.

log = logging.getLogger(__name__)


class Result(NamedTuple):
    text: str
    score: float
    flags: tuple[str, ...] = ()
    sentences: Sequence[SentencePair] = ()
    judgement: Judgement = Judgement()


class Translator:
    sampling = SamplingConfig()
    tries_again = True  # A sentence that fails a check goes to the model in other ways.

    def __init__(self, trained: TrainedModel, engine: Engine | None = None) -> None:
        self.trained, self.engine = trained, engine or open_engine(trained)

    @classmethod
    def load(
        cls,
        path: str | Path | Sequence[str | Path],
        plugin: Any = (),
        *,
        source_lang: str = "",
        target_lang: str = "",
        prefix: str = "",
        **decoding: Any,
    ) -> Self:
        """Open a run, a checkpoint, an export or hf://OWNER/NAME, or a list of them as an ensemble.

        `engine` and the like replace its own.
        """
        plugins.load(plugin)
        sampling = SamplingConfig(**_take_sampling(decoding))
        asked = source_lang, target_lang, prefix
        trained = open_ensemble(path, lambda each: with_direction(each, *asked))
        trained = with_settings(trained, **decoding)
        loaded = cls(trained.in_memory() if engine_name(trained) == "tensorflow" else trained)
        loaded.sampling = sampling
        return loaded

    @classmethod
    def from_model(
        cls,
        model: Any,
        vocabulary: Vocabulary | Vocabularies,
        *,
        source_lang: str = "",
        target_lang: str = "",
        max_length: int = DataConfig.max_length,
        **decoding: Any,
    ) -> Self:
        """From a Keras `Transformer`, with a copy of the weights that it has at this moment."""
        direction = Direction(source_lang, target_lang)
        trained = from_keras(model, Vocabularies.of(vocabulary), direction, max_length)
        return cls(with_settings(trained, **decoding))

    @property
    def vocabulary(self) -> Vocabulary | Vocabularies:
        """What `make_dataset` and `from_model` take with this `model`."""
        return self.trained.vocabularies.one_or_both

    @property
    def model(self) -> Any:
        """The Keras `Transformer`."""
        return self._with_tensorflow.models[0]

    @cached_property
    def _with_tensorflow(self) -> Any:
        from t2t_keras.engines.tensorflow import TensorFlowEngine

        self.trained.refuse_ensemble("has a Keras model and attention for each member")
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

    def details(self, texts: Iterable[str], **options: Any) -> Iterator[Details]:
        """Each translation with its confidence, which is fitted to the `memory` if there is one."""
        asked, shown = itertools.tee(texts) if not isinstance(texts, str) else (texts, texts)
        results = zip(self.results(asked, calibrates=True, **options), shown, strict=True)
        for number, ((best, *_), source) in enumerate(results, 1):
            yield Details.of(f"line {number}", source, best.text, best.flags, best.judgement)

    def translate_file(self, input: str | Path, output: str | Path, **options: Any) -> Report:
        """A file, or a folder of them, in the same format. See `files.translate_files`."""
        engine = self._engine_for(_take_sampling(options))
        _refuse_unknown(options.keys() - set(FILE_OPTIONS))
        paths = Path(input).expanduser(), Path(output).expanduser()
        return translate_files(self.trained, engine, *paths, self.tries_again, **options)

    def score(self, pairs: Iterable[tuple[str, str]]) -> list[float]:
        """For each source and target, the mean log probability of a target piece."""
        return [each.mean for each in likelihoods(self.trained, self.engine, pairs)]

    def _engine_for(self, sampling: dict[str, Any]) -> Engine:
        _refuse_unknown(sampling.keys() - self.sampling.to_dict().keys())
        config = dataclasses.replace(self.sampling, **sampling)
        return SamplingEngine(self.engine, self.trained, config) if config.sample else self.engine

    def attention(self, text: str, translation: str | None = None) -> Attention:
        """The weights of every head, for the text that `translate` gives or for a given one."""
        passes = self._passes(text, translation)
        if not passes:
            raise UserError("The text has nothing to translate: give a sentence.")
        maps = zip(*(self._with_tensorflow.attention(*each[:2]) for each in passes), strict=True)
        target = self.trained.vocabularies.target
        return Attention(
            [label for each in passes for label in each.source_labels],
            [target.pieces[target.start_id], *(x for each in passes for x in each.target_labels)],
            *map(side_by_side, maps),
        )

    def _passes(self, text: str, translation: str | None) -> list[Pass]:
        trained, vocabularies = self.trained, self.trained.vocabularies
        for side, each in zip(vocabularies, (text, translation), strict=True):
            if each is not None and not 0 < (size := len(*side.encode([each]))) <= trained.room:
                raise UserError(
                    f"The text has {size:,} tokens: give a sentence of 1 to {trained.room}."
                )
        if translation is not None:
            pairs = sentence_pairs(
                text, translation, trained.info.direction, trained.splits_sentences
            )
        elif trained.protects:
            pairs = next(self.results([text]))[0].sentences
        else:
            (found,) = TextSearch(trained, self.engine, 1, trained.splits_sentences)([text])
            return [
                Pass.of_ids(vocabularies.source.framed(part), best.ids, vocabularies)
                for part, (best, *_) in zip(found.parts, found.by_part, strict=True)
            ]
        return [Pass.of_texts(pair, vocabularies) for pair in pairs]

    def stream(
        self,
        texts: Iterable[str],
        n_best: int = 1,
        *arguments: Any,
        on_flags: Callable[[int, tuple[str, ...]], object] = lambda number, flags: None,
        **options: Any,
    ) -> Iterator[list[Translation]]:
        """`n_best` without holding all texts. It takes the options of `results`.

        `on_flags` gets the number, from 1, of each text that a check flags.
        """
        for number, ranked in enumerate(self.results(texts, n_best, *arguments, **options), 1):
            if ranked[0].flags:
                on_flags(number, ranked[0].flags)
            yield [Translation(each.text, each.score) for each in ranked]

    def results(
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
        calibrates: bool = False,
        in_document: bool = False,
        **sampling: Any,
    ) -> Iterator[list[Result]]:
        """For each text up to `n_best` results, best first and without repeats.

        It reads ahead to fill its batches, but not if `interactive`, nor while `has_paused()`.
        With `sample`, `temperature`, `top_p` and `seed`, the n best are n draws.
        """
        trained, info = self.trained, self.trained.info
        if isinstance(texts, str):
            raise UserError("Give a list of texts, such as translate([text]), and not one string.")
        engine = self._engine_for(sampling)
        is_sampling = isinstance(engine, SamplingEngine)
        if n_best < 1 or (n_best > info.decoding.beam_size and not is_sampling):
            raise UserError(f"--n_best={n_best} needs a --beam_size of at least that: raise it.")
        glossary, memory = as_glossary(glossary, info.direction), as_memory(memory, info.direction)
        needs_protection = glossary or tags or ignored_tags or memory or calibrates
        if needs_protection and not info.translates:
            raise UserError(f"The model is for {info.purpose}: give no glossary, memory or tags.")
        if trained.protects or needs_protection:
            protected = ProtectedTranslator(
                trained,
                engine,
                n_best,
                glossary,
                tags,
                ignored_tags,
                in_document,
                accelerator_marks=accelerator_marks,
                tries_again=self.tries_again,
            )
            protected.use_memory(memory, calibrates)
            search = protected.sentences.model.search
            translate = functools.partial(_protected_results, protected, bool(tags))
        else:
            search = TextSearch(trained, engine, n_best, trained.splits_sentences)
            translate = functools.partial(_own_results, search)
        size = 1 if interactive else info.decoding.batch_size * CHUNK_BATCHES
        # The draws depend on the batches, so a pipe's pauses must not shape those.
        for chunk in _chunks(texts, size, lambda: not is_sampling and has_paused()):
            for number, text in chunk.items() if warn and not trained.splits_sentences else ():
                if len(search.encode(text)) > trained.room:
                    log.warning(
                        f"Line {number} is longer than --max_length={info.max_length} tokens, so "
                        "it is split, translated in parts and joined."
                    )
            yield from translate(list(chunk.values()))


def _own_results(search: TextSearch, texts: list[str]) -> Iterator[list[Result]]:
    for found in search(texts):
        yield [Result(*each) for each in search.own_translations(found)]


def _protected_results(
    protected: ProtectedTranslator, is_markup: bool, texts: list[str]
) -> Iterator[list[Result]]:
    segments: list[Segment] = [[text] for text in texts]
    for segment, ranked in zip(segments, protected(segments), strict=True):
        results: dict[str, Result] = {}
        for each in ranked:
            text = written(
                each.segment, escaped if is_markup and each.segment is not segment else str
            )
            results.setdefault(
                text, Result(text, each.score, each.flags, each.sentences, each.judgement)
            )
        yield list(results.values())


def _refuse_unknown(options: Iterable[str]) -> None:
    for name in options:
        if name in DecodingConfig().to_dict() or name in ("source_lang", "target_lang", "prefix"):
            raise UserError(
                f"{name} is set as the model loads: give Translator.load(path, {name}=...)."
            )
        raise UserError(f"There is no option {name}: see docs/python.md.")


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
