"""What each method for little data gains on Multi30k's test set, at equal steps."""

import argparse
import json
import random
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import command

from t2t_keras import Translator
from t2t_keras.formats.lines import read_lines
from t2t_keras.storage.runs import Result, RunFolder

Rows = Iterator[tuple[str, str]]
RECIPE = "--flagfile=multi30k_adam"
FEW_PAIRS = 5000
SCORER_TIMES = 4  # As many steps as the others. A young model hardly reads the source.
WORDS = {"dog": "Hund", "house": "Haus", "water": "Wasser", "woman": "Frau", "tree": "Baum"}


class Bench:
    def __init__(self, data: Path, folder: Path, steps: int) -> None:
        self.data, self.folder, self.steps = data, folder, steps
        self.english, self.german = (list(read_lines(data / f"train.{x}.gz")) for x in ("en", "de"))
        folder.mkdir(parents=True, exist_ok=True)

    def files(self, split: str, pair: str) -> str:
        return ",".join(str(self.data / f"{split}.{each}.gz") for each in pair.split("-"))

    def write(self, name: str, lines: Sequence[str]) -> Path:
        (path := self.folder / name).write_text("".join(f"{x}\n" for x in lines), encoding="utf-8")
        return path

    def train(
        self, name: str, *flags: str, pairs: Sequence[str] = ("en-de",), times: int = 1
    ) -> Result:
        """A run that has ended is not made again."""
        steps, run = self.steps * len(pairs) * times, self.folder / name
        splits = {"dev": "val", "test": "test_2016_flickr"}
        if not any(flag.startswith("--train_data") for flag in flags):
            splits["train"] = "train"
        data = [f"--{x}_data={self.files(own, p)}" for x, own in splits.items() for p in pairs]
        if not RunFolder(run).result():
            start = [sys.executable, "-m", "t2t_keras.cli", "train", RECIPE]
            limits = ["--train_minutes=", f"--train_steps={steps}", f"--eval_steps={steps}"]
            fixed = [*limits, f"--model_dir={run}", "--noexport"]
            subprocess.run([*start, *fixed, *data, *flags], check=True, stdout=sys.stderr)
        return Result(**RunFolder(run).result()["result"])

    def noise(self) -> Rows:
        chance, german = random.Random(0), list(self.german)
        wrong = chance.sample(range(len(german)), len(german) // 5)
        for place, other in zip(wrong, wrong[1:] + wrong[:1], strict=True):
            german[place] = self.german[other]
        noisy = f"--train_data={self.data}/train.en.gz,{self.write('noisy.de', german)}"
        yield "Clean", bleu(self.train("clean"))
        yield "A fifth of the targets shuffled", bleu(self.train("noisy", noisy))
        self.train("scorer", noisy, times=SCORER_TIMES)
        dropping = "--drop_worst=0.2", f"--scorer={self.folder / 'scorer'}"
        yield "The same with `--drop_worst=0.2`", bleu(self.train("dropped", noisy, *dropping))
        (answers,) = (self.folder / "dropped" / "answers").iterdir()
        dropped = {json.loads(line)["number"] for line in read_lines(answers)}
        yield "Shuffled pairs in the worst fifth", f"{len(dropped & set(wrong)) / len(wrong):.1%}"

    def few_pairs(self) -> Rows:
        english = self.write("few.en", self.english[:FEW_PAIRS])
        german = self.write("few.de", self.german[:FEW_PAIRS])
        few = f"--train_data={english},{german}", "--source_lang=en", "--target_lang=de"
        yield "5,000 pairs", bleu(self.train("few", *few))
        self.train("few_reversed", f"--train_data={german},{english}", pairs=["de-en"])
        back = f"--back_translator={self.folder / 'few_reversed'}"
        rest = f"--target_text={self.write('rest.de', self.german[FEW_PAIRS:])}"
        yield "With the other German translated back", bleu(self.train("back", *few, back, rest))
        teacher = "--teacher=hf://google-t5/t5-small", "--teacher_beam_size=1"
        rest = f"--source_text={self.write('rest.en', self.english[FEW_PAIRS:])}"
        yield "With the other English by t5-small", bleu(self.train("taught", *few, *teacher, rest))

    def directions(self) -> Rows:
        alone = {"en-de": self.train("clean"), "en-fr": self.train("french", pairs=["en-fr"])}
        both = self.train("both", f"--language_pairs={','.join(alone)}", pairs=list(alone))
        for pair, own in alone.items():
            yield (
                f"{pair}: alone, and in one model",
                f"{bleu(own)}, {both.directions[pair]['bleu']:.1f}",
            )

    def augment(self) -> Rows:
        chance = random.Random(0)
        numbered = [f"A man in room {chance.randrange(10, 1000)} waits." for _ in range(100)]
        for name, flags in (("clean", ()), ("augmented", ("--augment",))):
            result = self.train(name, *flags)
            translator = Translator.load(self.folder / name, engine="ctranslate2")
            outputs = zip(numbered, translator.translate(numbered), strict=True)
            kept = sum(re.findall(r"\d+", a) == re.findall(r"\d+", b) for a, b in outputs)
            words = sum(map(str.__eq__, translator.translate(WORDS), WORDS.values()))
            yield name, f"{bleu(result)}, {kept} of 100 numbers, {words} of {len(WORDS)} words"


def bleu(result: Result) -> str:
    return f"{result.test_bleu:.1f}"


def main() -> None:
    methods = ("noise", "few_pairs", "directions", "augment")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="Multi30k's folder.")
    parser.add_argument("--runs", type=Path, default=Path("runs/little_data"))
    parser.add_argument("--steps", type=command.positive, default=2000, help="For each direction.")
    parser.add_argument("--only", choices=methods, action="append")
    flags = parser.parse_args()
    bench = Bench(flags.data, flags.runs, flags.steps)
    rows = [row for method in flags.only or methods for row in getattr(bench, method)()]
    command.print_table(["", "BLEU"], rows)


if __name__ == "__main__":
    command.run(main)
