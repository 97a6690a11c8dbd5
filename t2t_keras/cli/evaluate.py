"""`evaluate`"""

import dataclasses
import json
from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.cli.flags import Given, group
from t2t_keras.cli.models import DECODING_FLAGS, PREFIX_FLAGS, open_given_model, ready_to_run
from t2t_keras.cli.plugins import PLUGIN_FLAGS
from t2t_keras.config.data import DataConfig, ReadConfig
from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.options import Options, one_input, option
from t2t_keras.evaluation.outputs import read_test_split, reading_for
from t2t_keras.evaluation.tasks import SCORERS, score_model
from t2t_keras.storage.directions import with_direction
from t2t_keras.storage.trained import TrainedModel


@dataclasses.dataclass(frozen=True, kw_only=True)
class EvaluateFlags(Options):
    """Scoring"""

    hypotheses: str = one_input("", "A file of translations or parse trees to score. - is stdin.")
    references: tuple[str, ...] = option(
        (), "A file of correct answers for --hypotheses. Repeat it for several."
    )
    model_dir: tuple[str, ...] = option(
        (), "A model to score on --test_data or --dataset. Repeat it for an ensemble."
    )
    test_data: tuple[str, ...] = option(
        (), "The test set: SOURCE_FILE,TARGET_FILE, a bilingual file or a folder."
    )
    dataset: str = one_input(
        "", "Score on the test split of builtin, multi30k or tfds:NAME/CONFIG."
    )
    cache_dir: str = option(
        "", "Folder for downloads and converted models: $T2T_KERAS_CACHE or ~/.cache/t2t-keras."
    )
    evalb_params: str = one_input(
        "", "An EVALB parameter file to score trees by. By default, COLLINS.prm."
    )
    json: bool = option(False, "Print one JSON object.")


FLAGS = group(EvaluateFlags) | group(ReadConfig) | PREFIX_FLAGS | DECODING_FLAGS | PLUGIN_FLAGS

# Each line is printed if its first score is there.
LINES = {
    "bleu": "BLEU {bleu:.2f}  {signature}",
    "chrf": "chrF {chrf:.2f}  {chrf_signature}",
    "f1": "F1 {f1:.2f}  recall {recall:.2f}, precision {precision:.2f}, unlabelled F1 "
    "{unlabeled_f1:.2f}, exact match {exact_match:.2f}",
    "baseline_f1": "Right-branching F1 {baseline_f1:.2f}  unlabelled {baseline_unlabeled_f1:.2f}",
    "scored": "Sentences {scored}  without {skipped} blank and {mismatched} whose words differ",
    "perplexity": "Perplexity {perplexity:.2f}  per token",
    "tokenized_bleu": "Paper-style BLEU {tokenized_bleu:.2f}  by Moses, German compounds split",
    "sentence_bleu_pieces": "Mean sentence BLEU {sentence_bleu_pieces:.2f}  on tokens",
    "sentence_bleu_words": "Mean sentence BLEU {sentence_bleu_words:.2f}  on words",
    "length_ratio": "Length ratio {length_ratio:.3f}  {looping_percent:.2f}% of outputs loop",
}


def run(given: Given) -> None:
    flags = given.build(EvaluateFlags)
    has_files = flags.hypotheses or flags.references
    has_model = flags.model_dir or flags.test_data or flags.dataset
    if bool(has_files) == bool(has_model):
        raise UserError(
            "Give --hypotheses and --references, or --model_dir with --test_data or --dataset."
        )
    scores = _score_files(given, flags) if has_files else _score_model(given, flags)
    lines = (line.format(**scores) for name, line in LINES.items() if name in scores)
    print(json.dumps(scores) if flags.json else "\n".join(lines))


def _score_files(given: Given, flags: EvaluateFlags) -> dict[str, Any]:
    given.require("hypotheses", "references")
    reading = given.build(ReadConfig)
    return SCORERS[reading.task].of_files(
        flags.hypotheses, flags.references, reading, flags.evalb_params
    )


def _score_model(given: Given, flags: EvaluateFlags) -> dict[str, Any]:

    if flags.dataset and flags.test_data:
        raise UserError("--dataset and --test_data each name a test set: remove one.")
    given.require("model_dir", "dataset" if flags.dataset else "test_data")
    trained = open_given_model(given, _directed)
    reading = reading_for(trained.info, **given.of(ReadConfig))
    pairs = None
    if flags.dataset:
        if flags.dataset.startswith("tfds:"):
            import_tensorflow_quietly()
        data = DataConfig(**reading.to_dict(), dataset=flags.dataset, cache_dir=flags.cache_dir)
        pairs = read_test_split(data)
    trained = ready_to_run(trained, **given.of(DecodingConfig))
    return score_model(trained, flags.test_data, reading, flags.evalb_params, pairs)


def _directed(model: TrainedModel, **languages: str) -> TrainedModel:
    """For a model that lists no directions, the languages only say how to read."""
    has_choice = model.info.directions or model.info.needs_prefix or languages.get("prefix")
    return with_direction(model, **languages) if has_choice else model
