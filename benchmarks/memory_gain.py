"""What a project's own translations gain on its new messages, and their cost. English to German.

A fifth of the messages are new, by a hash of the source, and the rest are the memory.
"""

import argparse
import functools
import hashlib
import itertools
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import command
from sacrebleu import CHRF

from t2t_keras import Translator
from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.evaluation.scores import bleu
from t2t_keras.text.likeness import likeness
from t2t_keras.translation.memory import Memory

Pairs = list[tuple[str, str]]
BANDS = {"under 0.4": 0, "0.4 to 0.6": 0.4, "0.6 to 0.8": 0.6, "0.8 and more": 0.8}
CODE = re.compile(r"%(?:\(\w+\)|\d+\$)?[\d.]*[a-z]|\{\w*\}|</?[a-z][^<>]*>")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--messages", action="append", required=True, help="Repeatable.")
    parser.add_argument("--news", help="SOURCE_FILE,TARGET_FILE. Every sixth counts.")
    parser.add_argument("--turns", type=int, default=0, help="Of each side, to compare times.")
    parser.add_argument("--large", help="Pairs, which are repeated to a memory of a million.")
    flags = parser.parse_args()
    for model, name in itertools.product(flags.models, flags.messages):
        translator = Translator.load(model, target_lang="de")
        new, known = split(list(dict(pairs_of(name)).items()))
        print(f"\n{model} on {name}: {len(new):,} new messages, {len(known):,} known\n")
        report_messages(translator, new, known)
        if flags.turns and name == flags.messages[0]:
            near = [source for source, _ in new if nearest(source, known)[0] >= 0.4]
            report_time("Messages with a near pair", translator, near, known, flags.turns)
        if flags.news and name == flags.messages[0]:
            report_news(translator, pairs_of(flags.news)[::6], new + known, flags.turns)
    if flags.large:
        report_start(flags.models[0], pairs_of(flags.large))


def pairs_of(name: str) -> Pairs:
    return list(read_pairs([name], ReadConfig(source_lang="en", target_lang="de"), Counter()))


def split(pairs: Pairs) -> tuple[Pairs, Pairs]:
    new = [x for x in pairs if int(hashlib.sha256(x[0].encode()).hexdigest(), 16) % 5 == 0]
    return new, [pair for pair in pairs if pair not in new]


def nearest(source: str, known: Pairs) -> tuple[float, str]:
    return max((likeness(source, other), target) for other, target in known)


def report_messages(translator: Translator, new: Pairs, known: Pairs) -> None:
    sources, references = map(list, zip(*new, strict=True))
    alone = [best for best, *_ in translator.results(sources)]
    guided = list(translator.details(sources, memory=known))
    matches = [nearest(source, known) for source in sources]

    def copied(least: float) -> list[str]:
        return [x if near >= least else y.text for (near, x), y in zip(matches, alone, strict=True)]

    # The baseline gets the threshold that suits it best on these very messages.
    copies = max(map(copied, (0, 0.5, 0.6, 0.7, 0.8, 0.9)), key=lambda x: bleu(x, [references]))
    systems = [[x.text for x in alone], copies, [x.translation for x in guided]]
    bands = [
        max((x for x in BANDS if BANDS[x] <= near), key=BANDS.__getitem__) for near, _ in matches
    ]
    rows = []
    for band in [*BANDS, "all"]:
        own = [row for row in range(len(new)) if band in (bands[row], "all")]
        scores = (bleu([x[n] for n in own], [[references[n] for n in own]]) for x in systems if own)
        rows.append([band, str(len(own)), *(f"{score:.1f}" for score in scores)])
    header = ["nearest pair's likeness", "messages", "alone", "copying it", "with the memory"]
    command.print_table(header, [row for row in rows if len(row) == len(header)])

    def caught(sureness: list[float], outputs: list[str]) -> str:
        pairs = zip(outputs, references, strict=True)
        is_bad = [CHRF().sentence_score(text, [right]).score < 40 for text, right in pairs]
        least_sure = sorted(range(len(new)), key=sureness.__getitem__)[: round(len(new) / 5)]
        return f"{sum(is_bad[row] for row in least_sure) / sum(is_bad):.0%} of {sum(is_bad)}"

    print("\nBad messages in the least sure fifth:", end=" ")
    print(caught([x.confidence for x in guided], systems[2]))
    print(f"Without a memory: {caught([x.judgement.confidence for x in alone], systems[0])}")
    scores = translator.score(zip(sources, systems[0], strict=True))
    print(f"By the mean log probability alone: {caught(scores, systems[0])}")
    coded = [each for each in guided if CODE.search(each.source)]
    whole = sum(
        sorted(CODE.findall(x.source)) == sorted(CODE.findall(x.translation)) for x in coded
    )
    print(f"With every placeholder and tag: {whole} of {len(coded)}")
    # A term that the memory does not use, so that the two pull apart.
    word = Counter(re.findall(r"\b[a-z]{4,}\b", " ".join(sources))).most_common(1)[0][0]
    termed = [source for source in sources if re.search(rf"\b{word}\b", source)]
    outputs = translator.translate(termed, memory=known, glossary={word: "Blatt"})
    print(
        f"With the term for {word}: {sum('blatt' in x.lower() for x in outputs)} of {len(termed)}"
    )


def report_news(translator: Translator, news: Pairs, known: Pairs, turns: int) -> None:
    sources, references = map(list, zip(*news, strict=True))
    alone, guided = (translator.translate(sources, memory=each) for each in (None, known))
    same = sum(a == b for a, b in zip(alone, guided, strict=True))
    scores = f"{bleu(alone, [references]):.2f} BLEU alone, {bleu(guided, [references]):.2f} with it"
    print(f"News: {scores}. {same} of {len(news)} lines are the same")
    if turns:
        report_time("News", translator, sources[:200], known, turns)


def report_time(
    title: str, translator: Translator, texts: list[str], known: Pairs, turns: int
) -> None:
    def guided() -> None:
        translator.translate(texts, memory=Memory.of(known, translator.trained.info.direction))

    plain = functools.partial(translator.translate, texts)
    ratios = [seconds(guided) / seconds(plain) for _ in range(turns)]
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    print(f"{title}: {statistics.median(ratios):.2f} times the plain time ({spread})")


def report_start(model: str, pairs: Pairs) -> None:
    numbered = zip(range(1_000_000), itertools.cycle(pairs))
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "memory.tsv").open("w") as file:
            print("en\tde", file=file)
            for number, pair in numbered:
                print(*(f"{number} {' '.join(x.split())}" for x in pair), sep="\t", file=file)
        program = [sys.executable, "-m", "t2t_keras.cli", "translate", f"--model_dir={model}"]
        program += ["--target_lang=de", f"--memory={folder}/memory.tsv"]
        text = random.Random(0).choice(pairs)[0].encode()
        run = functools.partial(
            subprocess.run, program, input=text, check=True, capture_output=True
        )
        print(
            f"\nA million pairs: {seconds(run):.0f} s to index, then {seconds(run):.1f} s a start"
        )


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


if __name__ == "__main__":
    command.run(main)
