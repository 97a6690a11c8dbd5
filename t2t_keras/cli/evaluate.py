"""`evaluate`"""

import dataclasses
import json
import logging
from collections import Counter
from typing import Any

from t2t_keras.cli.flags import Given, group
from t2t_keras.cli.models import DECODING_FLAGS, load_model
from t2t_keras.config import ReadConfig
from t2t_keras.errors import UserError
from t2t_keras.options import Options, option
from t2t_keras.progress import with_progress

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, kw_only=True)
class EvaluateFlags(Options):
    """Scoring"""

    hypotheses: str = option("", "A file of translations, one a line. - is stdin.")
    references: tuple[str, ...] = option((), "A file of references. Repeat it for several.")
    model_dir: str = option("", "In place of those two: a run or export that translates...")
    test_data: tuple[str, ...] = option((), "...SOURCE_FILE,TARGET_FILE or one bilingual file.")
    json: bool = option(False, "Print one JSON object.")


FLAGS = group(EvaluateFlags) | group(ReadConfig) | DECODING_FLAGS


def run(given: Given) -> None:
    flags = given.build(EvaluateFlags)
    has_files, has_model = flags.hypotheses or flags.references, flags.model_dir or flags.test_data
    if bool(has_files) == bool(has_model):
        raise UserError(
            "Give either --hypotheses and --references, or --model_dir and --test_data."
        )
    scores = _score_files(given, flags) if has_files else _score_model(given, flags)
    if flags.json:
        print(json.dumps(scores))
        return
    print(f"BLEU {scores['bleu']:.2f}  {scores['signature']}")
    print(f"chrF {scores['chrf']:.2f}  {scores['chrf_signature']}")
    if "perplexity" in scores:
        print(f"Perplexity {scores['perplexity']:.2f}  a piece")
    print(f"Paper-style BLEU {scores['tokenized_bleu']:.2f}  tokenised, with compounds split")


def _score_files(given: Given, flags: EvaluateFlags) -> dict[str, Any]:
    from t2t_keras.corpus.lines import read_sentences
    from t2t_keras.evaluation.scores import score

    given.require("hypotheses", "references")
    reading = given.build(ReadConfig)
    hypotheses = list(read_sentences(flags.hypotheses, reading.encoding))
    references = []
    for name in flags.references:
        references.append(list(read_sentences(name, reading.encoding)))
        if len(references[-1]) != len(hypotheses):
            raise UserError(
                f"{flags.hypotheses} has {len(hypotheses):,} lines but {name} has "
                f"{len(references[-1]):,}: give one reference line for each hypothesis."
            )
    return dataclasses.asdict(score(hypotheses, references, reading.target_lang))


def _score_model(given: Given, flags: EvaluateFlags) -> dict[str, Any]:
    from t2t_keras.corpus import checks
    from t2t_keras.corpus.reading import read_pairs
    from t2t_keras.evaluation.scores import score

    given.require("model_dir", "test_data")
    trained = load_model(given)
    from t2t_keras.decoding.translator import Translator
    from t2t_keras.evaluation.perplexity import CrossEntropy, perplexity

    known = {"source_lang": trained.info.source_lang, "target_lang": trained.info.target_lang}
    reading = ReadConfig(**known | given.of(ReadConfig))
    dropped: Counter[str] = Counter()
    pairs = list(read_pairs(flags.test_data, reading, dropped))
    if not pairs:
        raise checks.no_pairs(f"--test_data={flags.test_data[0]}", dropped)
    if dropped:
        log.info(f"Dropped from the test set: {checks.describe_dropped(dropped)}.")
    translator = Translator(trained)
    sources, references = map(list, zip(*pairs, strict=True))
    results = with_progress(translator.stream(sources), "Translating", len(pairs), "lines")
    scores = score([best.text for best, *_ in results], [references], reading.target_lang)
    return dataclasses.asdict(scores) | {"perplexity": perplexity(CrossEntropy(translator)(pairs))}
