"""What a model is for. A task brings its reader, vocabularies, search step and scores.

It names parts of every package and is asked by every package. So it imports each part only when
that is used, and choosing a task costs nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from t2t_keras.errors import UserError

if TYPE_CHECKING:
    from t2t_keras.config import DataConfig, DecodingConfig, ModelConfig, ReadConfig
    from t2t_keras.corpus.pairs import Pair
    from t2t_keras.data.vocabulary import Vocabularies, Vocabulary
    from t2t_keras.decoding.cached_step import CachedStep
    from t2t_keras.decoding.tree_step import TreeStep

Texts = Sequence[str]
Report = dict[str, Any]
Learn = Callable[[tuple[int, ...]], "Vocabulary"]  # From these sides of the pairs.


class Translation:
    """The paper's task. Another overrides what differs."""

    name, title, main_score = "translation", "Translator", "bleu"
    target_is_text = True  # So it has a language, and about the source's length.
    needs_own_search = ""  # What another engine's beam search would lack.

    def check_data(self, config: DataConfig) -> None:
        pass

    def check_model(self, config: ModelConfig) -> None:
        pass

    def check_decoding(self, config: DecodingConfig) -> None:
        pass

    def reader(self) -> Callable[..., Iterator[tuple[str, str]]] | None:
        """What reads each file, if not the reader of the file's own format."""
        return None

    def learn_pieces(
        self, pairs: Iterable[Pair], sides: tuple[int, ...], size: int, tags: Texts = ()
    ) -> Vocabulary:
        from t2t_keras.data.sentence_pieces import learn_vocabulary

        return learn_vocabulary((pair[side] for pair in pairs for side in sides), size, tags=tags)

    def vocabularies(
        self, learn: Learn, config: DataConfig, given: Sequence[Vocabulary | None]
    ) -> Vocabularies:
        from t2t_keras.data.vocabulary import Vocabularies

        if config.vocabulary == "shared" and not any(given):
            return Vocabularies(*[learn((0, 1))] * 2)
        return Vocabularies(*(given[side] or learn((side,)) for side in (0, 1)))

    def constrain(self, step: CachedStep, target: Vocabulary) -> TreeStep | None:
        """A step that keeps the search to valid outputs, where not all are."""
        return None

    def score(self, outputs: Texts, references: Texts, language: str) -> float:
        from t2t_keras.evaluation.scores import bleu

        return bleu(outputs, [references], language)

    def final_scores(
        self, outputs: Texts, references: Texts, language: str
    ) -> tuple[dict[str, float], str]:
        """The scores that a run ends with, and their signature."""
        from t2t_keras.evaluation.scores import bleu_and_chrf

        return bleu_and_chrf(outputs, references, language)

    def report_on_files(
        self, output: str, references: Texts, reading: ReadConfig, evalb_params: str
    ) -> Report:
        from t2t_keras.evaluation.reports import score_text_files

        self._refuse(evalb_params)
        return score_text_files(output, references, reading)

    def reporter(
        self, target: Vocabulary, reading: ReadConfig, evalb_params: str
    ) -> Callable[[Texts, Texts], Report]:
        """What gives every score of a model's outputs against their references."""
        from t2t_keras.evaluation.reports import text_reporter

        self._refuse(evalb_params)
        return text_reporter(target, reading.target_lang)

    def _refuse(self, evalb_params: str) -> None:
        if evalb_params:
            raise UserError("--evalb_params is for trees: add --task=parsing, or remove it.")


class Parsing(Translation):
    """Section 6.3: the target is the source's constituency tree."""

    name, title, main_score = "parsing", "Constituency parser", "f1"
    target_is_text = False
    needs_own_search = "a parser's search for trees"

    def check_data(self, config: DataConfig) -> None:
        if config.dataset and not config.train_data:
            raise UserError(f"--dataset={config.dataset} has no trees: give --train_data.")
        if config.vocabulary == "separate":
            raise UserError("A parser copies words, so remove --vocabulary=separate.")
        for name in ("language_pairs", "teacher", "back_translator", "augment"):
            if getattr(config, name):
                raise UserError(f"--{name} is for translation: remove it, or --task=parsing.")

    def check_model(self, config: ModelConfig) -> None:
        if config.encoder_from or config.decoder_from:
            raise UserError(
                "A parser has its own pieces: remove --encoder_from and --decoder_from."
            )

    def check_decoding(self, config: DecodingConfig) -> None:
        if config.no_repeat_ngram:
            raise UserError("A tree has to repeat its brackets, so remove --no_repeat_ngram.")

    def reader(self) -> Callable[..., Iterator[tuple[str, str]]]:
        from t2t_keras.corpus.trees import read_treebank

        return read_treebank

    def learn_pieces(
        self, pairs: Iterable[Pair], sides: tuple[int, ...], size: int, tags: Texts = ()
    ) -> Vocabulary:
        from t2t_keras.data.tree_vocabulary import learn_tree_vocabulary

        return learn_tree_vocabulary(pairs, size)

    def vocabularies(
        self, learn: Learn, config: DataConfig, given: Sequence[Vocabulary | None]
    ) -> Vocabularies:
        from t2t_keras.data.tree_vocabulary import TreeVocabulary, WordVocabulary
        from t2t_keras.data.vocabulary import Vocabularies

        model = learn((0,)).model
        return Vocabularies(WordVocabulary(model), TreeVocabulary(model))

    def constrain(self, step: CachedStep, target: Vocabulary) -> TreeStep:
        from t2t_keras.decoding.tree_step import TreeStep

        return TreeStep(step, target)

    def score(self, outputs: Texts, references: Texts, language: str) -> float:
        from t2t_keras.evaluation.brackets import f1

        return f1(outputs, references)

    def final_scores(
        self, outputs: Texts, references: Texts, language: str
    ) -> tuple[dict[str, float], str]:
        from t2t_keras.evaluation.brackets import SIGNATURE

        return {"f1": self.score(outputs, references, language)}, SIGNATURE

    def report_on_files(
        self, output: str, references: Texts, reading: ReadConfig, evalb_params: str
    ) -> Report:
        from t2t_keras.evaluation.reports import score_tree_files

        return score_tree_files(output, references, reading, evalb_params)

    def reporter(
        self, target: Vocabulary, reading: ReadConfig, evalb_params: str
    ) -> Callable[[Texts, Texts], Report]:
        from t2t_keras.evaluation.reports import tree_reporter

        return tree_reporter(evalb_params)


TASKS = {task.name: task for task in (Translation(), Parsing())}
