"""BLEU and chrF through sacreBLEU, which gets only input that it scores rightly."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from t2t_keras.errors import UserError
from t2t_keras.evaluation.sentences import looping_percent, mean_sentence_bleu
from t2t_keras.evaluation.tokenizers import tokenizer_for

ASCII_PUNCTUATION = str.maketrans(dict.fromkeys("„“”", '"') | {"’": "'", "…": "..."})


@dataclass(frozen=True)
class Scores:
    """Corpus scores from 0 to 100. Report `bleu` with its `signature`."""

    bleu: float
    chrf: float
    signature: str
    chrf_signature: str
    tokenized_bleu: float  # Only to set beside the paper's figures: see `tokenized_bleu`.
    sentence_bleu_words: float
    looping_percent: float
    length_ratio: float  # Output words over reference words.


class Bootstrap(NamedTuple):
    margin: float  # Half the width of BLEU's 95% confidence interval.
    p_value: float | None  # None for the first system.


def score(
    hypotheses: Sequence[str], references: Sequence[Sequence[str]], target_lang: str = ""
) -> Scores:
    """Score plain text. `references` holds one whole translation of the test set or several."""
    _check(hypotheses, references)
    bleu_metric, chrf_metric = _bleu_metric(target_lang, references[0]), CHRF()
    tokenizer = tokenizer_for(target_lang, references[0])
    corpus_bleu = bleu_metric.corpus_score(hypotheses, references)
    return Scores(
        bleu=corpus_bleu.score,
        chrf=chrf_metric.corpus_score(hypotheses, references).score,
        signature=str(bleu_metric.get_signature()),
        chrf_signature=str(chrf_metric.get_signature()),
        tokenized_bleu=tokenized_bleu(hypotheses, references, target_lang),
        sentence_bleu_words=mean_sentence_bleu(hypotheses, references, tokenizer),
        looping_percent=looping_percent(hypotheses),
        length_ratio=corpus_bleu.ratio,
    )


def bleu(
    hypotheses: Sequence[str], references: Sequence[Sequence[str]], target_lang: str = ""
) -> float:
    """The `bleu` of `score`, without the cost of the rest."""
    _check(hypotheses, references)
    return _bleu_metric(target_lang, references[0]).corpus_score(hypotheses, references).score


def paired_bootstrap(
    systems: Sequence[Sequence[str]], references: Sequence[str], target_lang: str = ""
) -> list[Bootstrap]:
    """sacreBLEU's test, with 1,000 seeded resamples, of each system's output against the first."""
    for hypotheses in systems:
        _check(hypotheses, [references])
    named = [(str(number), hypotheses) for number, hypotheses in enumerate(systems)]
    _, table = PairedTest(
        named, {"BLEU": _bleu_metric(target_lang, references)}, [references], "bs"
    )()
    results: list[Any] = table["BLEU"]
    found = [Bootstrap(float(result.ci), result.p_value) for result in results]
    # sacreBLEU calls no difference at all a highly significant one.
    return found[:1] + [
        each._replace(p_value=1.0) if result.score == results[0].score else each
        for each, result in zip(found[1:], results[1:], strict=True)
    ]


def tokenized_bleu(
    hypotheses: Sequence[str], references: Sequence[Sequence[str]], target_lang: str = ""
) -> float:
    """The paper's kind of BLEU: tokenised, with "rich-text" counted as three words.

    Tensor2Tensor's get_ende_bleu.sh turns Unicode punctuation into ASCII, tokenises with Moses,
    splits at hyphens and runs multi-bleu.perl, which does not smooth. This does the same, but
    tokenises as sacreBLEU does and replaces only quotes and the ellipsis. Unlike Moses, that
    cuts the full stop off abbreviations and ordinals and leaves apostrophes within their word,
    so the figure is close to the script's and not equal to it.
    """
    _check(hypotheses, references)
    tokenize = _bleu_metric(target_lang, references[0]).tokenizer

    def split(lines: Sequence[str]) -> list[str]:
        tokenized = (tokenize(line.translate(ASCII_PUNCTUATION)) for line in lines)
        return [re.sub(r"(\S)-(\S)", r"\1 ##AT##-##AT## \2", line) for line in tokenized]

    metric = BLEU(tokenize="none", smooth_method="none", force=True)
    return metric.corpus_score(split(hypotheses), [split(lines) for lines in references]).score


def _bleu_metric(target_lang: str, references: Sequence[str]) -> BLEU:
    # `force` only silences the warning about lines that look tokenised.
    return BLEU(tokenize=tokenizer_for(target_lang, references), force=True)


def _check(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> None:
    """sacreBLEU cuts unequal lists to the shortest in silence, and can then give 100."""
    if isinstance(hypotheses, str) or any(isinstance(lines, str) for lines in references):
        raise UserError(
            "Scoring got a string in place of a list of sentences: "
            "call it as score(sentences, [reference_sentences])."
        )
    if len(hypotheses) == 0:
        raise UserError("There are no hypotheses to score: give at least one line.")
    if len(references) == 0:
        raise UserError("There are no references to score against: give at least one set.")
    for number, lines in enumerate(references, 1):
        if len(lines) != len(hypotheses):
            transposed = len(references) == len(hypotheses) > 1
            mend = (
                "give one list for each reference translation, not for each sentence"
                if transposed
                else "give one reference line for each hypothesis"
            )
            raise UserError(
                f"There are {len(hypotheses):,} hypotheses but {len(lines):,} lines "
                f"in reference {number}: {mend}."
            )
