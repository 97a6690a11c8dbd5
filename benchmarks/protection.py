"""How well placeholders, tags, terms and capitals come through a real model, English to German."""

import argparse
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import command
import sacrebleu
from babel.messages.pofile import read_po

from t2t_keras import Translator
from t2t_keras.formats.lines import read_sentences
from t2t_keras.text.checks import PLACEHOLDER

Rows = Iterator[tuple[str, str]]
# Not the product's own patterns, so that this is a second opinion.
PLACEHOLDERS = re.compile(r"%\(\w+\)[\d.]*[a-z]|%[sd%]|\{\{?[^{}]*\}\}?|</?[a-z][^<>]*>|&\w+;")
SPAN = re.compile(r'<g id="(\d+)">(.*?)</g>')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model_dir", required=True)
    parser.add_argument("--engine", default="auto")
    parser.add_argument("--catalogues", help="A folder of .po files, which are emptied first.")
    parser.add_argument("--tagged", help="English lines with inline tags.")
    parser.add_argument("--terms", help="SOURCE_FILE,TARGET_FILE with each term in a <g> pair.")
    parser.add_argument("--news", help="SOURCE_FILE,TARGET_FILE of plain text.")
    flags = parser.parse_args()
    translator = Translator.load(flags.model_dir, target_lang="de", engine=flags.engine)
    rows = []
    for measure in (catalogues, tagged, terms, news):
        if value := getattr(flags, measure.__name__):
            rows += measure(translator, value)
    command.print_table(["what", "result"], rows)


def catalogues(translator: Translator, folder: str) -> Rows:
    with tempfile.TemporaryDirectory() as scratch:
        empty, filled = Path(scratch, "empty"), Path(scratch, "filled")
        empty.mkdir()
        for number, path in enumerate(sorted(Path(folder).rglob("*.po"))):
            emptying = ["msgfilter", "--keep-header", f"--input={path}", "sed", "d"]
            (empty / f"{number}.po").write_bytes(subprocess.check_output(emptying))
        report = translator.translate_file(empty, filled)
        passed, kept = [], []
        for path in filled.iterdir():
            check = ["msgfmt", "--check", "--use-fuzzy", f"--output-file={scratch}/mo", path]
            passed.append(not subprocess.run(check).returncode)
            with path.open("rb") as file:
                messages = [each for each in read_po(file) if each.id]
            for message in messages:
                sides = (message.id, message.string)
                for source, target in zip(*sides, strict=True) if message.pluralizable else [sides]:
                    if wanted := Counter(PLACEHOLDERS.findall(source)):
                        kept.append(wanted == Counter(PLACEHOLDERS.findall(target)))
    yield "Catalogues that pass `msgfmt --check`", share(passed)
    yield "Messages that keep every placeholder and tag", share(kept)
    yield "Of those, through the fallback", f"{report.counts[PLACEHOLDER]:,}"


def tagged(translator: Translator, name: str) -> Rows:
    def tags(line: str) -> list[str] | None:
        try:
            return sorted(f"{e.tag} {e.attrib}" for e in ElementTree.XML(f"<r>{line}</r>").iter())
        except ElementTree.ParseError:
            return None

    sources = list(read_sentences(name))
    pairs = zip(sources, translator.translate(sources, tags="xml"), strict=True)
    whole = [tags(output) is not None and tags(output) == tags(line) for line, output in pairs]
    yield "Lines that are well formed, with all tags", share(whole)


def terms(translator: Translator, names: str) -> Rows:
    """Each line gets its own terms, as one English term has several inflected translations."""
    sources, references = (list(read_sentences(name)) for name in names.split(","))
    wanted = [dict(SPAN.findall(line)) for line in references]
    outputs = translator.translate(sources, tags="xml")
    exact = [
        dict(SPAN.findall(output))[key].casefold() == term.casefold()
        for output, own in zip(outputs, wanted, strict=True)
        for key, term in own.items()
        if re.search(rf"\b{re.escape(term)}\b", untagged(output), re.IGNORECASE)
    ]
    yield "Spans that are exact, where the translation has the term", share(exact)

    steered = [
        translator.translate([untagged(line)], glossary={t: own[k] for k, t in SPAN.findall(line)})[
            0
        ]
        for line, own in zip(sources, wanted, strict=True)
    ]
    plain = list(map(untagged, references))
    for name, texts in (("without", list(map(untagged, outputs))), ("with", steered)):
        pairs = zip(texts, wanted, strict=True)
        used = [term.casefold() in text.casefold() for text, own in pairs for term in own.values()]
        yield f"Terms used {name} a glossary", f"{share(used)}, at {bleu(texts, plain):.1f} BLEU"


def news(translator: Translator, names: str) -> Rows:
    sources, references = (list(read_sentences(name)) for name in names.split(","))
    bare = Translator(translator.trained.with_decoding(protect=False), translator.engine)
    outputs, seconds = {}, {translator: [], bare: []}
    for each in (translator, bare, bare, translator):
        start = time.perf_counter()
        outputs[each] = each.translate(sources)
        seconds[each].append(time.perf_counter() - start)
    scores = (bleu(outputs[each], references) for each in (translator, bare))
    yield "BLEU with protection and without", "{:.2f} and {:.2f}".format(*scores)
    ratio = statistics.mean(seconds[translator]) / statistics.mean(seconds[bare])
    yield "Time with protection over time without", f"{ratio:.2f}"
    capitals = translator.translate([line.upper() for line in sources])
    # By folding, since capitals write ß as SS.
    folded = [line.casefold() for line in references]
    scores = (
        bleu([x.casefold() for x in texts], folded) for texts in (capitals, outputs[translator])
    )
    yield "BLEU ignoring case, in capitals and plain", "{:.2f} and {:.2f}".format(*scores)


def untagged(line: str) -> str:
    return re.sub(r"</?[gx]\b[^>]*>", "", line)


def bleu(texts: list[str], references: list[str]) -> float:
    return sacrebleu.corpus_bleu(texts, [references]).score


def share(results: list[bool]) -> str:
    return f"{sum(results):,} of {len(results):,} ({sum(results) / max(1, len(results)):.1%})"


if __name__ == "__main__":
    command.run(main)
