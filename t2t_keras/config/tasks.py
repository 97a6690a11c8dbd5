"""What a model is for, as plain facts. A task's parts live with their kind, each in a table."""

from typing import NamedTuple

from t2t_keras.base.errors import UserError
from t2t_keras.base.plugins import BUILT_IN


class Task(NamedTuple):
    title: str
    scores: tuple[str, ...]  # The first is the main one.
    target_is_text: bool  # So it has a language, and about the source's length.


TASKS = {
    "translation": Task("Translator", ("bleu", "chrf"), target_is_text=True),
    # Section 6.3: the target is the source's constituency tree.
    "parsing": Task("Constituency parser", ("f1",), target_is_text=False),
}
MAIN_SCORES = {name: task.scores[0] for name, task in TASKS.items()}
LABELS = {"bleu": "BLEU", "chrf": "chrF", "f1": "F1", "perplexity": "Perplexity per token"}


def label(score: str) -> str:
    """A plug-in's metric is shown under its own name."""
    return LABELS.get(score, score)


def check_metric(metric: str, task: str) -> None:
    own = TASKS[task].scores
    if metric in ("loss", "perplexity") or (metric in BUILT_IN["metric"] and metric not in own):
        raise UserError(
            f"--metric={metric} is no score of {task}: give {', '.join(own)}, or another name that "
            "a --plugin registers."
        )
