"""Every score of some files or of a model, by name: what `evaluate` prints."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from t2t_keras.config import ReadConfig
from t2t_keras.corpus.lines import read_lines, read_sentences
from t2t_keras.corpus.pairs import Pair
from t2t_keras.corpus.trees import Tree, parse_tree, read_trees
from t2t_keras.data.vocabulary import Vocabulary
from t2t_keras.errors import UserError
from t2t_keras.evaluation.brackets import COLLINS, Rules, right_branching, score_trees
from t2t_keras.evaluation.outputs import read_test_set, run_test_set
from t2t_keras.evaluation.perplexity import CrossEntropy, perplexity
from t2t_keras.evaluation.scores import score
from t2t_keras.evaluation.sentences import mean_piece_bleu
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.tasks import TASKS
from t2t_keras.translation.translator import Translator

Report = dict[str, Any]
Reporter = Callable[[Sequence[str], Sequence[str]], Report]  # Of outputs and references.


def score_text_files(output: str, references: Sequence[str], reading: ReadConfig) -> Report:
    hypotheses = list(read_sentences(output, reading.encoding))
    sets = [list(read_sentences(name, reading.encoding)) for name in references]
    for name, lines in zip(references, sets, strict=True):
        if len(lines) != len(hypotheses):
            raise UserError(
                f"{output} has {len(hypotheses):,} lines but {name} has {len(lines):,}: "
                "give one reference line for each hypothesis."
            )
    return dataclasses.asdict(score(hypotheses, sets, reading.target_lang))


def score_tree_files(
    output: str, references: Sequence[str], reading: ReadConfig, evalb_params: str = ""
) -> Report:
    if len(references) > 1:
        raise UserError("A parse has one gold tree: give --references once.")
    (gold_file,) = references
    golds = list(filter(None, read_trees(read_lines(gold_file, reading.encoding), gold_file)))
    parses = list(read_trees(read_lines(output, reading.encoding), output, by_line=True))
    if len(parses) != len(golds):  # Then blank lines part trees, and stand for no failed parse.
        parses = list(filter(None, parses))
    if len(parses) != len(golds) or not golds:
        raise UserError(
            f"{output} has {len(parses):,} trees and {gold_file} has {len(golds):,}: "
            "give one gold tree for each parse."
        )
    return _score_trees(parses, golds, _read_rules(evalb_params))


def score_model(
    trained: TrainedModel,
    test_data: Sequence[str],
    reading: ReadConfig,
    evalb_params: str = "",
    pairs: list[Pair] | None = None,
) -> Report:
    """On `pairs`, or else on those of `test_data`."""
    task = TASKS[reading.task]
    report = task.reporter(trained.vocabularies.target, reading, evalb_params)
    pairs, translator = pairs or read_test_set(test_data, reading), Translator(trained)
    _, references, outputs = run_test_set(translator, pairs, warn=True)
    return report(outputs, references) | {"perplexity": perplexity(CrossEntropy(translator)(pairs))}


def text_reporter(pieces: Vocabulary, language: str) -> Reporter:
    def report(outputs: Sequence[str], references: Sequence[str]) -> Report:
        on_pieces = {"sentence_bleu_pieces": mean_piece_bleu(outputs, references, pieces)}
        return dataclasses.asdict(score(outputs, [references], language)) | on_pieces

    return report


def tree_reporter(evalb_params: str) -> Reporter:
    rules = _read_rules(evalb_params)

    def report(outputs: Sequence[str], references: Sequence[str]) -> Report:
        golds = list(filter(None, map(parse_tree, references)))
        return _score_trees(list(map(parse_tree, outputs)), golds, rules)

    return report


def _score_trees(parses: Sequence[Tree | None], golds: Sequence[Tree], rules: Rules) -> Report:
    unlabeled = dataclasses.replace(rules, labeled=False)
    baseline = [right_branching(gold, rules) for gold in golds]
    return dataclasses.asdict(score_trees(parses, golds, rules)) | {
        "unlabeled_f1": score_trees(parses, golds, unlabeled).f1,
        "baseline_f1": score_trees(baseline, golds, rules).f1,
        "baseline_unlabeled_f1": score_trees(baseline, golds, unlabeled).f1,
    }


def _read_rules(path: str) -> Rules:
    return Rules.read(read_lines(path), path) if path else COLLINS
