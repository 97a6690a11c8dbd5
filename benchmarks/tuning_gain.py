"""What tuning gains on another project's messages, and what it loses on news. English to German."""

import argparse
import re
from collections import Counter

import command

from t2t_keras import Translator
from t2t_keras.config import ReadConfig
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.evaluation.scores import bleu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="The parent and the tuned model.")
    parser.add_argument("--messages", required=True, help="Those with no placeholder or tag count.")
    parser.add_argument(
        "--news", required=True, help="SOURCE_FILE,TARGET_FILE. Every sixth counts."
    )
    flags = parser.parse_args()
    reading = ReadConfig(source_lang="en", target_lang="de")
    messages = dict(read_pairs([flags.messages], reading, Counter()))
    sets = {
        "messages": [pair for pair in messages.items() if not re.search("[%{}<>]", pair[0])],
        "news": list(read_pairs([flags.news], reading, Counter()))[::6],
    }
    rows = []
    for name in flags.models:
        translator = Translator.load(name, target_lang="de", engine="ctranslate2")
        scores = (
            bleu(translator.translate(source for source, _ in pairs), [[t for _, t in pairs]])
            for pairs in sets.values()
        )
        rows.append([name, *(f"{score:.2f}" for score in scores)])
    command.print_table(["BLEU", *(f"{len(v):,} {k}" for k, v in sets.items())], rows)


if __name__ == "__main__":
    command.run(main)
