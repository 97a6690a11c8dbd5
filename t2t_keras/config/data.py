"""The settings for reading files, and for the data of a run."""

import re
from dataclasses import dataclass

from t2t_keras.base.errors import UserError
from t2t_keras.config.direction import Direction
from t2t_keras.config.options import Options, one_input, option
from t2t_keras.config.tasks import TASKS

NEEDED_TOGETHER = (
    ("drop_worst", "scorer"),
    ("teacher", "source_text"),
    ("back_translator", "target_text"),
)


@dataclass(frozen=True, kw_only=True)
class ReadConfig(Options):
    """Reading files"""

    task: str = option(
        "translation",
        "What the data is for. parsing reads trees in Penn Treebank brackets.",
        choices=tuple(TASKS),
    )
    source_lang: str = option("", "Language to translate from, such as en.")
    target_lang: str = option("", "Language to translate into, such as de.")
    source_column: str = option("", "Source column of a table: its header, or a number from 1.")
    target_column: str = option("", "Target column of a table: its header, or a number from 1.")
    encoding: str = option("", "Encoding of text files, such as cp1251. Detected when left out.")
    header: str = option(
        "auto", "Whether a table starts with a header.", choices=("auto", "yes", "no")
    )
    delimiter: str = option("", "Separator of a table, such as ; or tab. Detected when left out.")
    quoting: str = option(
        "auto",
        "Whether quotes wrap a table's cells (csv) or are part of the text (none).",
        choices=("auto", "csv", "none"),
    )
    sheet: str = option("", "The sheet of a workbook to read. By default, all that have a header.")

    @property
    def direction(self) -> Direction:
        return Direction(self.source_lang, self.target_lang)

    def __post_init__(self) -> None:
        super().__post_init__()
        is_one_character = len(self.delimiter) <= 1 and self.delimiter not in ('"', "\r", "\n")
        if not is_one_character and self.delimiter not in ("tab", r"\t"):
            raise UserError(
                f"--delimiter={self.delimiter} is not allowed: give a character such as ; or tab."
            )


@dataclass(frozen=True, kw_only=True)
class DataConfig(ReadConfig):
    """Data"""

    dataset: str = one_input(
        "", "A ready data set: builtin (generated), multi30k, tfds:NAME/CONFIG."
    )
    train_data: tuple[str, ...] = option(
        (), "SOURCE_FILE,TARGET_FILE, a bilingual file or a folder. Repeatable. Replaces --dataset."
    )
    dev_data: tuple[str, ...] = option(
        (), "Pairs to validate on. By default some training pairs are held out."
    )
    test_data: tuple[str, ...] = option(
        (), "Pairs for the final score. By default some training pairs are held out."
    )
    test_on_dev: bool = option(
        False, "Compute the final score on the dev set, so that the test set stays unseen."
    )
    holdout_pairs: int = option(
        2000, "Size of a held-out dev or test set, up to a twentieth of the corpus.", least=1
    )
    max_examples: int | None = option(
        None,
        "Train on a random subset of this many pairs from each direction and weighted set.",
        least=1,
    )
    data_seed: int = option(
        1,
        "Seed for --max_examples, --augment and the sample that the vocabulary is learned from.",
        least=0,
        below=2**31,
    )
    max_length: int = option(
        256,
        "Most tokens in a sentence. Training drops longer pairs; translating splits the text.",
        least=4,
    )
    drop_duplicates: bool = option(False, "Drop training pairs that repeat an earlier pair.")
    drop_copies: bool = option(False, "Drop training pairs whose two sides are equal.")
    drop_leaks: bool = option(False, "Drop training pairs whose source is in the dev or test set.")
    max_length_ratio: float | None = option(
        None, "Drop training pairs with one side this many times as long as the other.", least=1
    )
    train_with_masks: bool = option(
        False,
        "Mask placeholders in the training pairs, as translating does. --protect turns it on too.",
    )
    train_weights: tuple[str, ...] = option(
        (), "The ratio in which to mix the --train_data sets, such as 3,1. By default, their sizes."
    )
    language_pairs: tuple[str, ...] = option(
        (), "Train one model for several directions, such as en-de,en-fr."
    )
    drop_worst: float = option(
        0.0,
        "Drop this share of the training pairs: those that --scorer finds least likely.",
        least=0,
        below=1,
    )
    scorer: str = one_input("", "The model that ranks the pairs for --drop_worst.")
    teacher: str = one_input("", "A model that translates --source_text into more training pairs.")
    source_text: tuple[str, ...] = option(
        (), "A file of source-language sentences for --teacher. Repeatable."
    )
    back_translator: str = one_input(
        "",
        "A model of the opposite direction that translates --target_text into more training pairs.",
    )
    target_text: tuple[str, ...] = option(
        (), "A file of target-language sentences for --back_translator. Repeatable."
    )
    teacher_beam_size: int | None = option(
        None,
        "Beam size of --teacher and --back_translator. By default, each model's own.",
        least=1,
        below=129,
    )
    augment: bool = option(
        False,
        "Add single words, and copies of pairs with other numbers, names, case or punctuation.",
    )
    vocab_size: int = option(
        37000, "Number of BPE tokens, of which 260 are bytes and special tokens.", least=300
    )
    vocabulary: str = option(
        "shared",
        "One vocabulary for both languages, or one for each.",
        choices=("shared", "separate"),
    )
    vocab_from: str = one_input(
        "", "A run, export or hf:// model whose vocabulary is used, in place of learning one."
    )
    cache_dir: str = option(
        "", "Folder for downloads and prepared data: $T2T_KERAS_CACHE or ~/.cache/t2t-keras."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not TASKS[self.task].target_is_text:
            self._check_for_trees()
        for names in NEEDED_TOGETHER:
            for given, lacking in (names, names[::-1]):
                if getattr(self, given) and not getattr(self, lacking):
                    raise UserError(f"--{given} needs --{lacking}: add it.")
        if self.teacher_beam_size and not (self.teacher or self.back_translator):
            raise UserError("--teacher_beam_size needs --teacher or --back_translator: add one.")
        if "-" in (*self.source_text, *self.target_text):
            raise UserError("Text to train on cannot be read from standard input: give a file.")
        self._check_weights()
        self._check_directions()

    @property
    def given_sets(self) -> int:
        """How many the real pairs are. Without weights, all files are one."""
        return max(1, len(self.train_data)) if self.train_weights else 1

    @property
    def weights(self) -> tuple[float, ...]:
        return tuple(map(float, _listed(self.train_weights)))

    @property
    def directions(self) -> list[Direction]:
        return list(dict.fromkeys(map(Direction.named, _listed(self.language_pairs))))

    def _check_for_trees(self) -> None:
        if self.dataset and not self.train_data:
            raise UserError(f"--dataset={self.dataset} has no parse trees: give --train_data.")
        if self.vocabulary == "separate":
            raise UserError("A parser copies words, so remove --vocabulary=separate.")
        for name in ("language_pairs", "teacher", "back_translator", "augment"):
            if getattr(self, name):
                raise UserError(f"--{name} is for translation: remove it, or --task=parsing.")

    def _check_weights(self) -> None:
        given = _listed(self.train_weights)
        flag = f"--train_weights={','.join(given)}"
        if not all(re.fullmatch(r"\d*\.?\d+", each) and 0 < float(each) < 1e9 for each in given):
            raise UserError(f"{flag} is not allowed: give numbers above 0, such as 3,1.")
        made = bool(self.teacher) + bool(self.back_translator)
        if given and len(given) not in (self.given_sets, self.given_sets + made):
            more = ", and optionally one each for --source_text and --target_text" if made else ""
            raise UserError(
                f"{flag} does not fit {self.given_sets} sets of pairs: give one weight for each "
                f"--train_data{more}."
            )
        if given and self.teacher and not (self.train_data or self.dataset):
            raise UserError(f"{flag} has no real pairs to weigh: add --train_data, or remove it.")

    def _check_directions(self) -> None:
        for each in _listed(self.language_pairs):
            if not re.fullmatch(r"(\w+)-(?!\1$)\w+", each):
                raise UserError(
                    f"--language_pairs cannot take {each!r}: give two languages, as in "
                    "en-de,en-fr, and a region as in en-pt_BR."
                )
        if self.directions and (self.source_lang or self.target_lang):
            raise UserError(
                "--language_pairs sets the languages: remove --source_lang and --target_lang."
            )
        for side, flag in enumerate(("source_text", "target_text")):
            if getattr(self, flag) and len({each[side] for each in self.directions}) > 1:
                raise UserError(
                    f"--{flag} is in one language, and --language_pairs has several on that side: "
                    "make its pairs with `translate`, and give them as --train_data."
                )


def _listed(values: tuple[str, ...]) -> list[str]:
    """A flag that may be repeated, or hold commas."""
    return [each.strip() for value in values for each in value.split(",")]
