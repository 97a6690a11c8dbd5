"""Output tokens a second of our SavedModel and of CTranslate2 in float32, from text to text.

Both get the same weights, the same batches of sentences sorted by length, beam 4 and all cores.
Each searches by its own rule, so their translations of real text may differ a little.
"""

import argparse
import statistics
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import command
from environments import peer_python
from turns import Side, Turn, describe_ratio, median_speed, take_turns

from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.export.ctranslate2 import export_ctranslate2
from t2t_keras.pretrained.loading import open_model
from t2t_keras.storage.directions import with_direction
from t2t_keras.storage.trained import TrainedModel

BEAM_SIZE = 4
BATCH_SIZE = 32
FIXED_PIECES = 25
SINGLE_SENTENCES = 64
TURN_SECONDS = 2
OURS, PEER = "t2t-keras", "CTranslate2"


@dataclass(frozen=True)
class Case:
    name: str
    batches: list[list[str]]
    fixed_steps: int | None = None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model_dir", help="A trained run, for the rows on Multi30k's val text.")
    command.add_data_flag(parser)
    parser.add_argument("--skip_base", action="store_true", help="Leave out the base shape.")
    parser.add_argument("--turns", type=command.positive, default=5, help="Turns of each side.")
    flags = parser.parse_args()
    if flags.skip_base and not flags.model_dir:
        parser.error("--skip_base leaves nothing to measure: add --model_dir.")

    import_tensorflow_quietly()
    from peak import describe_machine, peak_flops

    models = [trained_cases(flags.model_dir, flags.data)] if flags.model_dir else []
    if not flags.skip_base:
        models.insert(0, base_cases())
    peak = peak_flops("float32")
    measured = [
        (model, case, turns)
        for model, cases in models
        for case, turns in zip(cases, measure(model, cases, flags.turns), strict=True)
    ]
    peak = max(peak, peak_flops("float32"))

    print(f"Output tokens a second, beam {BEAM_SIZE}, the median of {flags.turns} turns.")
    print(f"{describe_machine()}. Matrix products peak at {peak / 1e9:.0f} GFLOP/s in float32.\n")
    command.print_table(
        ["case", OURS, PEER, "ratio (range)", "our share of peak"],
        [table_row(model, case, turns, peak) for model, case, turns in measured],
    )


def base_cases() -> tuple[TrainedModel, list[Case]]:
    from random_model import random_base_model, random_sentences

    model = random_base_model()
    batch = random_sentences(model.vocabularies.source, BATCH_SIZE, FIXED_PIECES)
    steps = FIXED_PIECES + model.info.decoding.extra_length + 1  # The last gives the end piece.
    return model, [Case(f"base, random weights, {BATCH_SIZE} a batch", [batch], steps)]


def trained_cases(model_dir: str, data: str | None) -> tuple[TrainedModel, list[Case]]:
    pairs = read_pairs([command.multi30k_files(data, "val")], ReadConfig(), Counter())
    model = with_direction(open_model(model_dir)).in_memory()
    texts = [pair.source for pair in pairs]
    lengths = dict(zip(texts, map(len, model.vocabularies.source.encode(texts)), strict=True))
    by_length = sorted(texts, key=lengths.__getitem__)
    batches = [by_length[start : start + BATCH_SIZE] for start in range(0, len(texts), BATCH_SIZE)]
    return model, [
        Case(f"trained, {BATCH_SIZE} a batch", batches),
        Case("trained, one sentence", [[text] for text in texts[:SINGLE_SENTENCES]]),
    ]


def measure(model: TrainedModel, cases: list[Case], turns: int) -> list[dict[str, list[Turn]]]:
    from t2t_keras.export.saved_model import export_saved_model

    model = model.with_decoding(beam_size=BEAM_SIZE, batch_size=BATCH_SIZE)
    python = peer_python("ctranslate2")
    results = []
    with tempfile.TemporaryDirectory() as folder:
        theirs = export_ctranslate2(model, Path(folder, "ctranslate2"), "float32")
        ours = export_saved_model(model, Path(folder, "saved_model"))
        vocabularies = sorted(theirs.glob("*sentencepiece.model"))  # One, or source and target.
        for case in cases:
            job = model.info.decoding.to_dict() | {
                "batches": case.batches,
                "fixed_steps": case.fixed_steps,
                "source_vocabulary": str(vocabularies[0]),
                "target_vocabulary": str(vocabularies[-1]),
            }
            sides = [
                Side(OURS, "our_decoding", job | {"folder": str(ours)}),
                Side(PEER, "peers.ctranslate2_decoding", job | {"folder": str(theirs)}, python),
            ]
            results.append(take_turns(sides, turns, TURN_SECONDS, warm_up_rounds=1))
    return results


def table_row(
    model: TrainedModel, case: Case, turns: dict[str, list[Turn]], peak: float
) -> list[str]:
    from peak import forward_flops

    texts = [text for batch in case.batches for text in batch]
    source_tokens = sum(len(ids) + 1 for ids in model.vocabularies.source.encode(texts))
    # Only the steps of the best translation count as useful, on each beam.
    flops = statistics.median(
        forward_flops(model.info.architecture, source_tokens * turn.rounds, turn.tokens * BEAM_SIZE)
        / turn.seconds
        for turn in turns[OURS]
    )
    return [
        case.name,
        f"{median_speed(turns[OURS]):,.0f}",
        f"{median_speed(turns[PEER]):,.0f}",
        describe_ratio(turns[OURS], turns[PEER]),
        f"{flops / peak:.0%}",
    ]


if __name__ == "__main__":
    command.run(main)
