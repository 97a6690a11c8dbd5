"""What fine-tuning gains on other projects' messages, and what it does to news. English to German.

Every model translates with its defaults, and so a sentence at a time.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

import command

from t2t_keras import Translator
from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.evaluation.scores import bleu

READING = ReadConfig(source_lang="en", target_lang="de")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="The base model and the fine-tuned ones.")
    parser.add_argument(
        "--messages", action="append", required=True, help="A project's catalogues. Repeatable."
    )
    parser.add_argument(
        "--news", required=True, help="SOURCE_FILE,TARGET_FILE. Every sixth counts."
    )
    flags = parser.parse_args()
    sets = {Path(name).name: plain_messages(name) for name in flags.messages}
    sets["news"] = list(read_pairs([flags.news], READING, Counter()))[::6]
    rows = []
    for name in flags.models:
        translator = Translator.load(name, target_lang="de")
        scores = (
            bleu(translator.translate(source for source, _ in pairs), [[t for _, t in pairs]])
            for pairs in sets.values()
        )
        rows.append([name, *(f"{score:.2f}" for score in scores)])
    command.print_table(["BLEU", *(f"{k} ({len(v):,})" for k, v in sets.items())], rows)


def plain_messages(name: str) -> list[tuple[str, str]]:
    """Without those that have a placeholder or a tag, and without accelerators' marks."""
    messages = dict(read_pairs([name], READING, Counter()))
    return [
        (source.replace("_", ""), target.replace("_", ""))
        for source, target in messages.items()
        if not re.search("[%{}<>]", source)
    ]


if __name__ == "__main__":
    command.run(main)
