"""What a model is for, as plain facts. A task's parts live with their kind, each in a table."""

from typing import NamedTuple


class Task(NamedTuple):
    title: str
    main_score: str
    target_is_text: bool  # So it has a language, and about the source's length.


TASKS = {
    "translation": Task("Translator", "bleu", target_is_text=True),
    # Section 6.3: the target is the source's constituency tree.
    "parsing": Task("Constituency parser", "f1", target_is_text=False),
}
MAIN_SCORES = {name: task.main_score for name, task in TASKS.items()}
LABELS = {"bleu": "BLEU", "chrf": "chrF", "f1": "F1", "perplexity": "Perplexity a piece"}
