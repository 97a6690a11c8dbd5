"""A model's scores, as its task gives them."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.pairs import Pair
from t2t_keras.evaluation import brackets, reports, scores
from t2t_keras.evaluation.metrics import measure
from t2t_keras.evaluation.outputs import read_test_set, reading_for, run_test_set
from t2t_keras.evaluation.perplexity import cross_entropy, perplexity
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.translation.translator import Translator
from t2t_keras.vocabulary.vocabulary import Vocabulary

Texts = Sequence[str]


class Scorer(NamedTuple):
    # The scores of outputs and references in a language, with their signature.
    final: Callable[[Texts, Texts, str], tuple[dict[str, float], str]]
    # These two give all that `evaluate` prints. The last argument is --evalb_params.
    of_files: Callable[[str, Texts, ReadConfig, str], reports.Report]
    reporter: Callable[[Vocabulary, ReadConfig, str], reports.Reporter]


def _final_f1(outputs: Texts, references: Texts, language: str) -> tuple[dict[str, float], str]:
    return {"f1": brackets.f1(outputs, references)}, brackets.SIGNATURE


SCORERS = {
    "translation": Scorer(scores.bleu_and_chrf, reports.score_text_files, reports.text_reporter),
    "parsing": Scorer(_final_f1, reports.score_tree_files, reports.tree_reporter),
}


def final_scores(
    info: ModelInfo, outputs: Texts, references: Texts, metric: str = ""
) -> tuple[dict[str, float], str]:
    """The task's scores and `metric`, with the signature."""
    found, signature = SCORERS[info.task].final(outputs, references, info.target_lang)
    if metric and metric not in found:
        found[metric] = measure(metric, outputs, references)
    return found, signature


def score_model(
    trained: TrainedModel,
    test_data: Texts,
    reading: ReadConfig,
    evalb_params: str = "",
    pairs: list[Pair] | None = None,
) -> reports.Report:
    """On `pairs`, or else on those of `test_data`."""
    report = SCORERS[reading.task].reporter(trained.vocabularies.target, reading, evalb_params)
    pairs, translator = pairs or read_test_set(test_data, reading), Translator(trained)
    _, references, outputs = run_test_set(translator, pairs, warn=True)
    return report(outputs, references) | {
        "perplexity": perplexity(cross_entropy(translator, pairs))
    }


def evaluate(translator: Translator, test: str | Iterable[tuple[str, str]]) -> reports.Report:
    """What `evaluate --json` prints, for a value of `--test_data` or for pairs."""
    reading = reading_for(translator.trained.info)
    if isinstance(test, str):
        return score_model(translator.trained, [test], reading)
    if not (pairs := [Pair(*pair) for pair in test]):
        raise UserError("There is nothing to score: give at least one (source, target) pair.")
    return score_model(translator.trained, (), reading, pairs=pairs)
