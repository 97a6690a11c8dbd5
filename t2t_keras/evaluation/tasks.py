"""A model's scores, as its task gives them."""

from collections.abc import Sequence

from t2t_keras.storage.trained import ModelInfo
from t2t_keras.tasks import TASKS

MAIN_SCORES = {name: task.main_score for name, task in TASKS.items()}
LABELS = {"bleu": "BLEU", "chrf": "chrF", "f1": "F1", "perplexity": "Perplexity a piece"}


def main_score(info: ModelInfo, outputs: Sequence[str], references: Sequence[str]) -> float:
    return TASKS[info.task].score(outputs, references, info.target_lang)


def final_scores(
    info: ModelInfo, outputs: Sequence[str], references: Sequence[str]
) -> tuple[dict[str, float], str]:
    return TASKS[info.task].final_scores(outputs, references, info.target_lang)
