"""`score`"""

import itertools
import logging
from collections import Counter
from dataclasses import dataclass

from t2t_keras.cli.flags import Given, group
from t2t_keras.cli.models import ENSEMBLE_HELP, PREFIX_FLAGS, open_given_model, ready_to_run
from t2t_keras.cli.plugins import PLUGIN_FLAGS
from t2t_keras.cli.streams import json_line
from t2t_keras.config.data import ReadConfig
from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.options import Options, option
from t2t_keras.corpus import checks
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.evaluation.outputs import reading_for
from t2t_keras.translation.scoring import likelihoods
from t2t_keras.translation.translator import Translator

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class ScoreFlags(Options):
    """Scoring pairs"""

    model_dir: tuple[str, ...] = option((), ENSEMBLE_HELP)
    data: tuple[str, ...] = option(
        (), "The pairs: SOURCE_FILE,TARGET_FILE, a bilingual file or a folder. Repeatable."
    )


FLAGS = group(ScoreFlags) | group(ReadConfig) | group(DecodingConfig, ("engine", "quantization"))
FLAGS |= PREFIX_FLAGS | PLUGIN_FLAGS


def run(given: Given) -> None:
    flags = given.build(ScoreFlags)
    given.require("model_dir", "data")

    trained = open_given_model(given)
    dropped: Counter[str] = Counter()
    pairs = read_pairs(flags.data, reading_for(trained.info, **given.of(ReadConfig)), dropped)
    if not (first := next(pairs, None)):  # So that a wrong file shows before the model loads.
        raise checks.no_pairs(f"--data={flags.data[0]}", dropped)
    translator = Translator(ready_to_run(trained, **given.of(DecodingConfig)))
    scored, shown = itertools.tee(itertools.chain([first], pairs))
    scores = likelihoods(translator.trained, translator.engine, scored)
    for score, pair in zip(scores, shown, strict=True):
        print(json_line(pair._asdict() | {"score": score.mean}))
    if dropped:
        log.info(f"Dropped: {checks.describe_dropped(dropped)}.")
