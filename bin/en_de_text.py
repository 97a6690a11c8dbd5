"""Prints the English lines that the teacher of configs/en_de.flags translates.

usage: python bin/en_de_text.py GUM_TREES EUROPARL_LINES > english.txt
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.formats.lines import read_lines

MOST_WORDS = 40
ENOUGH = 30  # A line is left out once each of its words has come this often.
DETOKENISING = (
    ("-LRB-", "("),
    ("-RRB-", ")"),
    (r'" (.*?) "', r'"\1"'),
    (r" ([.,;:!?%)\]”]|n['’]t\b|['’](s|re|ve|ll|d|m)\b)", r"\1"),
    (r"([(\[$“]) ", r"\1"),
    (r"(?<=\w) ([-/]) (?=\w)", r"\1"),
)


def detokenised(text: str) -> str:
    for pattern, replacement in DETOKENISING:
        text = re.sub(pattern, replacement, text)
    return text


def with_rare_words(lines: Iterable[str]) -> Iterator[str]:
    """The teacher's time goes to lines that teach something (Lewis and Eetemadi 2013)."""
    seen: Counter[str] = Counter()
    for line in lines:
        words = re.findall(r"\w+", line)
        if len(words) <= MOST_WORDS and any(seen[word] < ENOUGH for word in words):
            seen.update(words)
            yield line


if __name__ == "__main__":
    trees = read_pairs([sys.argv[1]], ReadConfig(task="parsing"), Counter())
    # GUM has underscores in place of the text that it may not pass on.
    gum = [detokenised(words) for words, _ in trees if "__" not in words]
    for line in with_rare_words([*gum, *read_lines(sys.argv[2])]):
        print(line)
