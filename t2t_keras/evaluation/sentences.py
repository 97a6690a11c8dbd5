"""Measures of single outputs, averaged over a test set."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from sacrebleu.metrics import BLEU

from t2t_keras.vocabulary.vocabulary import Vocabulary

LOOP_REPEATS = 3


def mean_sentence_bleu(
    hypotheses: Sequence[str], references: Sequence[Sequence[str]], tokenize: str = "13a"
) -> float:
    """Lower-cased and unsmoothed, so a sentence that has no 4-gram right scores 0."""
    metric = BLEU(lowercase=True, tokenize=tokenize, smooth_method="none", force=True)
    return fmean(
        metric.corpus_score([hypothesis], [[line] for line in lines]).score
        for hypothesis, *lines in zip(hypotheses, *references, strict=True)
    )


def mean_piece_bleu(
    hypotheses: Sequence[str], references: Sequence[str], vocabulary: Vocabulary
) -> float:
    """`mean_sentence_bleu` on the vocabulary's pieces in place of words."""
    pieces = vocabulary.pieces

    def split(texts: Sequence[str]) -> list[str]:
        return [" ".join(pieces[each] for each in ids) for ids in vocabulary.encode(texts)]

    return mean_sentence_bleu(split(hypotheses), [split(references)], "none")


def loops(text: str) -> bool:
    """Whether it has a trigram of words three times or more."""
    words = text.lower().split()
    trigrams = Counter(zip(words, words[1:], words[2:], strict=False))
    return max(trigrams.values(), default=0) >= LOOP_REPEATS


def looping_percent(texts: Sequence[str]) -> float:
    return 100 * fmean(map(loops, texts))
