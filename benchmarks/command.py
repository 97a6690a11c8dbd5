"""What the benchmarks' command lines share: the data flag, errors in one line, and the table."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.cli.console import log_to_stderr


def run(main: Callable[[], None]) -> None:
    with log_to_stderr():
        try:
            main()
        except UserError as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(2)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("give 1 or more")
    return int(text)


def add_data_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        default=os.environ.get("T2T_TEST_DATA"),
        help="Folder with Multi30k's train.en.gz and the like, in it or in its multi30k/. "
        "$T2T_TEST_DATA by default.",
    )


def multi30k_files(data: str | None, split: str) -> str:
    """SOURCE_FILE,TARGET_FILE of a split of Multi30k EN-DE."""
    for folder in (Path(data, "multi30k"), Path(data)) if data else ():
        for suffix in (".gz", ""):
            files = [folder.resolve() / f"{split}.{language}{suffix}" for language in ("en", "de")]
            if all(file.is_file() for file in files):
                return ",".join(map(str, files))
    raise UserError(
        f"Found no {split}.en.gz and {split}.de.gz{f' in {data}' if data else ''}: "
        "give Multi30k's folder as --data."
    )


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """As Markdown, ready for the docs."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, ["-" * width for width in widths], *rows):
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")
