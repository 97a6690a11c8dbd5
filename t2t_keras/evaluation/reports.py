"""Every score of some files or of a model, by name: what `evaluate` prints."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import ReadConfig
from t2t_keras.evaluation.brackets import COLLINS, Rules, right_branching, score_trees
from t2t_keras.evaluation.scores import score
from t2t_keras.evaluation.sentences import mean_piece_bleu
from t2t_keras.formats.lines import read_lines, read_sentences
from t2t_keras.formats.trees import Tree, parse_tree, read_trees
from t2t_keras.vocabulary.vocabulary import Vocabulary

Report = dict[str, Any]
Reporter = Callable[[Sequence[str], Sequence[str]], Report]  # Of outputs and references.


def score_text_files(
    output: str, references: Sequence[str], reading: ReadConfig, evalb_params: str = ""
) -> Report:
    _refuse(evalb_params)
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


def text_reporter(pieces: Vocabulary, reading: ReadConfig, evalb_params: str) -> Reporter:
    _refuse(evalb_params)

    def report(outputs: Sequence[str], references: Sequence[str]) -> Report:
        on_pieces = {"sentence_bleu_pieces": mean_piece_bleu(outputs, references, pieces)}
        return dataclasses.asdict(score(outputs, [references], reading.target_lang)) | on_pieces

    return report


def tree_reporter(pieces: Vocabulary, reading: ReadConfig, evalb_params: str) -> Reporter:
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


def _refuse(evalb_params: str) -> None:
    if evalb_params:
        raise UserError("--evalb_params is for trees: add --task=parsing, or remove it.")


def _read_rules(path: str) -> Rules:
    return Rules.read(read_lines(path), path) if path else COLLINS
