"""What each task is judged by: BLEU for translation, and bracket F1 for parsing."""

from collections.abc import Sequence

from t2t_keras.evaluation import brackets
from t2t_keras.evaluation.scores import bleu, score
from t2t_keras.storage.trained import ModelInfo

MAIN_SCORES = {"translation": "bleu", "parsing": "f1"}
LABELS = {"bleu": "BLEU", "chrf": "chrF", "f1": "F1", "perplexity": "Perplexity a piece"}


def main_score(info: ModelInfo, outputs: Sequence[str], references: Sequence[str]) -> float:
    if info.task == "parsing":
        return brackets.f1(outputs, references)
    return bleu(outputs, [references], info.target_lang)


def final_scores(
    info: ModelInfo, outputs: Sequence[str], references: Sequence[str]
) -> tuple[dict[str, float], str]:
    """The scores that a run ends with, and their signature."""
    if info.task == "parsing":
        return {"f1": brackets.f1(outputs, references)}, brackets.SIGNATURE
    scores = score(outputs, [references], info.target_lang)
    return {"bleu": scores.bleu, "chrf": scores.chrf}, scores.signature
