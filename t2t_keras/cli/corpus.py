"""`corpus`: print the pairs of a corpus as they are read, and check them."""

import sys
from dataclasses import dataclass

from t2t_keras.cli import flags
from t2t_keras.cli.streams import json_line
from t2t_keras.config.data import DataConfig, ReadConfig
from t2t_keras.config.options import Options, option
from t2t_keras.corpus.multilingual import refuse_files_of_other_languages
from t2t_keras.corpus.pairs import Pair
from t2t_keras.corpus.report import check_corpus


@dataclass(frozen=True, kw_only=True)
class CorpusFlags(Options):
    """Corpus"""

    data: tuple[str, ...] = option(
        (), "The pairs: SOURCE_FILE,TARGET_FILE, a bilingual file or a folder. Repeatable."
    )
    dev_data: tuple[str, ...] = option((), "A dev set. Report its sentences that are in --data.")
    test_data: tuple[str, ...] = option((), "A test set. Report its sentences that are in --data.")
    pairs: bool = option(True, "Print the pairs as JSON Lines. --nopairs prints only the report.")


FLAGS = flags.group(CorpusFlags) | flags.group(ReadConfig)


def run(given: flags.Given) -> None:
    given.require("data")
    chosen, config = given.build(CorpusFlags), given.build(ReadConfig)

    held = {"dev": chosen.dev_data, "test": chosen.test_data}
    every_file = chosen.data + chosen.dev_data + chosen.test_data
    refuse_files_of_other_languages(DataConfig(train_data=every_file, **vars(config)))
    check_corpus(chosen.data, held, config, _print if chosen.pairs else lambda pair: None)


def _print(pair: Pair) -> None:
    sys.stdout.write(
        f'{{"source": {json_line(pair.source)}, "target": {json_line(pair.target)}}}\n'
    )
