"""What translations lose: sentences, letters and numbers, and what stays in English.

It counts with rules of its own, and judges letters by the words of real German and French text.
With --commit, that commit's code translates the same texts.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import command
from environments import ROOT

from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.evaluation.scores import bleu

# Those that T5 has no piece for.
LETTERS = {"de": "ÄÖ", "fr": "ÀÂÇÈÊÔŒœëï"}
FAULTS = ("lost sentences", "lost letters", "changed numbers", "unchanged")
PARTLY = "leaves words untranslated"  # It has a column of its own.
NOT_THESE_FAULTS = {"a placeholder was put back", "a term was put in", PARTLY}
CODE = re.compile(r"%\(\w+\)[\d.]*[a-z]|\{[^{}]*\}|<[^<>]*>|&#?\w+;|https?://\S+")
TRANSLATE = """
import json, sys
from t2t_keras import Translator
translator, flags = Translator.load(sys.argv[1], target_lang=sys.argv[2]), {}
texts = translator.translate(json.load(sys.stdin), on_flags=flags.__setitem__)
json.dump([(text, flags.get(n, ())) for n, text in enumerate(texts, 1)], sys.stdout)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model_dir", required=True)
    parser.add_argument("--messages", required=True, help="Catalogues, whose sources are used.")
    for language in LETTERS:
        parser.add_argument(f"--news_{language}", required=True, help="SOURCE_FILE,TARGET_FILE")
        parser.add_argument(
            f"--words_{language}", action="append", required=True, help="Pairs. Repeatable."
        )
    parser.add_argument("--commit", help="An earlier one to compare with.")
    parser.add_argument("--keep", help="A folder that keeps the translations, and gives them back.")
    flags = parser.parse_args()
    messages = list(dict(pairs([flags.messages], "de")))
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        code = {"now": str(ROOT)}
        if flags.commit:
            tar = subprocess.check_output(["git", "archive", flags.commit, "t2t_keras"], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", scratch], input=tar, check=True)
            code = {flags.commit: scratch} | code
        for language in LETTERS:
            news = pairs([getattr(flags, f"news_{language}")], language)
            texts = pairs(getattr(flags, f"words_{language}"), language) + news
            words = Words([target for _, target in texts], LETTERS[language])
            sets = {"messages": messages, "news": [source for source, _ in news]}
            for name, sources in sets.items():
                for version, path in code.items():
                    kept = Path(flags.keep or scratch, f"{name}-{language}-{version}.json")
                    results = translate(sources, flags.model_dir, language, path, kept)
                    outputs, references = [text for text, _ in results], [t for _, t in news]
                    score = f"{bleu(outputs, [references]):.2f}" if name == "news" else ""
                    title = f"{len(sources):,} {name}, {language}"
                    rows.append([title, version, *counts(sources, results, words, version), score])
    faults = [f"{fault} (unflagged)" for fault in FAULTS]
    others = ["restored letters right", "flagged", PARTLY, "BLEU"]
    command.print_table(["", "code", *faults, *others], rows)


def pairs(data: list[str], language: str) -> list[tuple[str, str]]:
    return list(read_pairs(data, ReadConfig(source_lang="en", target_lang=language), Counter()))


def translate(sources: list[str], model: str, language: str, code: str, kept: Path) -> list:
    if not kept.exists():
        program = [sys.executable, "-P", "-c", TRANSLATE, model, language]
        environment = os.environ | {"PYTHONPATH": code}
        output = subprocess.check_output(
            program, input=json.dumps(sources).encode(), env=environment
        )
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(output)
    return json.loads(kept.read_bytes())


class Words:
    """A word is known by its start, so that an ending or a compound counts too."""

    def __init__(self, texts: list[str], letters: str) -> None:
        self.letters = letters
        self.known = Counter(word for text in texts for word in re.findall(r"\w+", text.lower()))
        self.starts = {word[:size] for word in self.known for size in range(1, 9)}

    def lacks_letter(self, word: str) -> bool:
        if self.known[word.lower()] or len(word) < 2:
            return False
        for letter in self.letters:
            for at in range(len(word)) if letter.islower() else [0] * word[0].islower():
                whole = (word[:at] + letter + word[at:]).lower()
                is_compound = at == 0 and whole[:7] in self.starts and word[:6] not in self.starts
                if self.known[whole] or len(word) > 6 and is_compound:
                    return True
        return False

    def restored(self, text: str, source: str) -> Iterator[bool]:
        """For each word with one of the letters, whether that letter is right there."""
        for word in re.findall(rf"\w*[{self.letters}]\w*", text):
            if word not in source:
                at = re.search(f"[{self.letters}]", word).start()
                stem = word.lower()[: min(8, at + 4)]
                yield stem in self.starts or len(word) > 4 and self.known[word.lower()[:2]] > 20


def counts(sources: list[str], results: list, words: Words, version: str) -> list[str]:
    found, unflagged, restored, flagged = Counter(), Counter(), [], 0
    for source, (text, flags) in zip(sources, results, strict=True):
        source, text = CODE.sub("Name", source), CODE.sub("Name", text)
        new_words = [word for word in re.findall(r"\w+", text) if word not in source]
        is_found = (
            loses_sentence(source, text),
            any(map(words.lacks_letter, new_words)),
            changes_number(source, text),
            text == source and len(re.findall(r"\b(?!Name)[A-Za-z][a-z]{2,}", source)) > 1,
        )
        for fault in (name for name, is_so in zip(FAULTS, is_found, strict=True) if is_so):
            found[fault] += 1
            unflagged[fault] += not flags
            if not flags and version == "now":
                print(f"Unflagged, {fault}: {source!r} to {text!r}", file=sys.stderr)
        restored += words.restored(text, source)
        flagged += bool(set(flags) - NOT_THESE_FAULTS)
    return [
        *(f"{found[fault]} ({unflagged[fault]})" for fault in FAULTS),
        f"{sum(restored)} of {len(restored)}",
        f"{flagged} ({flagged / len(sources):.1%})",
        str(sum(PARTLY in flags for _, flags in results)),
    ]


def loses_sentence(source: str, text: str) -> bool:
    """By the ends that are sure in the source, and all that may be one in the translation."""
    ends = len(re.findall(r"[a-z]{4}[.?!][\"')]?\s+[\"(]?[A-Z]", source))
    return len(re.findall(r"[.?!;:]\W*\s+\W*\w", text)) < ends and len(text) < len(source)


def changes_number(source: str, text: str) -> bool:
    """Whatever separates the digits. 9 p.m. may be 21, 9:00 may be 9, and the 1990s the 90s."""
    written = [each.lstrip("0") for each in re.findall(r"\d+", text)]
    joined = re.findall(r"\d+", re.sub(r"(?<=\d)[.,\s](?=\d{3}\b)", "", text))
    for found in re.finditer(r"\d+", re.sub(r"(?<=\d)[.,](?=\d{3}\b)|[:.]00\b", "", source)):
        number, after = found[0].lstrip("0"), found.string[found.end() :]
        forms = {number}
        if re.match(r"([:.]\d\d)? ?p\.?m\b", after, re.IGNORECASE):
            forms.add(str(int(found[0]) % 12 + 12))
        if re.match(r"'?s\b", after):
            forms.add(number[-2:])
        if forms.isdisjoint([*written, *(each.lstrip("0") for each in joined)]):
            return True
    return False


if __name__ == "__main__":
    command.run(main)
