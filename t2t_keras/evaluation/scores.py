"""BLEU and chrF through sacreBLEU, which gets only input that it scores rightly."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from t2t_keras.base.errors import UserError
from t2t_keras.evaluation.sentences import looping_percent, mean_sentence_bleu
from t2t_keras.evaluation.tokenizers import DEFAULT, tokenizer_for
from t2t_keras.text.languages import Language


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
    margin: float  # Half the width of the score's 95% confidence interval.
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


def chrf(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    _check(hypotheses, references)
    return CHRF().corpus_score(hypotheses, references).score


def bleu_and_chrf(
    hypotheses: Sequence[str], references: Sequence[str], target_lang: str = ""
) -> tuple[dict[str, float], str]:
    """With BLEU's signature."""
    _check(hypotheses, [references])
    metrics = {"bleu": _bleu_metric(target_lang, references), "chrf": CHRF()}
    scores = {
        name: metric.corpus_score(hypotheses, [references]).score
        for name, metric in metrics.items()
    }
    return scores, str(metrics["bleu"].get_signature())


def paired_bootstrap(
    systems: Sequence[Sequence[str]],
    references: Sequence[str],
    target_lang: str = "",
    metric: str = "bleu",
) -> list[Bootstrap]:
    """sacreBLEU's test, with 1,000 seeded resamples, of each system's output against the first."""
    for hypotheses in systems:
        _check(hypotheses, [references])
    named = [(str(number), hypotheses) for number, hypotheses in enumerate(systems)]
    scorer = CHRF() if metric == "chrf" else _bleu_metric(target_lang, references)
    _, table = PairedTest(named, {metric: scorer}, [references], "bs")()
    results: list[Any] = [*table.values()][-1]  # The first column has the systems' names.
    found = [Bootstrap(float(result.ci), result.p_value) for result in results]
    # sacreBLEU calls no difference at all a highly significant one.
    return found[:1] + [
        each._replace(p_value=1.0) if result.score == results[0].score else each
        for each, result in zip(found[1:], results[1:], strict=True)
    ]


def tokenized_bleu(
    hypotheses: Sequence[str], references: Sequence[Sequence[str]], target_lang: str = ""
) -> float:
    """The paper's kind of BLEU, by the steps of Tensor2Tensor's get_ende_bleu.sh.

    It replaces Unicode punctuation in the output alone, tokenises with Moses, counts "rich-text"
    as three words, and scores without smoothing. Only German has its compounds split, and a
    language that is not named is taken for German, as in the script.
    """
    from sacremoses import MosesPunctNormalizer, MosesTokenizer  # Late, as it loads slowly.

    _check(hypotheses, references)
    language = Language.of(target_lang).code or "de"
    moses, punctuation = MosesTokenizer(language), MosesPunctNormalizer(language)
    is_spaced = tokenizer_for(target_lang, references[0]) == DEFAULT
    cut = _bleu_metric(target_lang, references[0]).tokenizer

    def tokenized(line: str) -> str:
        # Moses cannot find the words of a script without spaces.
        line = moses.tokenize(line, return_str=True) if is_spaced else cut(line)
        return re.sub(r"(\S)-(\S)", r"\1 ##AT##-##AT## \2", line) if language == "de" else line

    outputs = [tokenized(punctuation.replace_unicode_punct(line)) for line in hypotheses]
    metric = BLEU(tokenize="none", smooth_method="none", force=True)
    return metric.corpus_score(outputs, [list(map(tokenized, each)) for each in references]).score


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
