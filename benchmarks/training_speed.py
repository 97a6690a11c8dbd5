"""Target tokens a second in whole training updates on Multi30k EN-DE, ours and the peers'.

All sides get the same ids, model, update size and cores. Ours reads packed batches from its own
input pipeline. The peers cycle through batches that are sorted by length and already in memory.
"""

import argparse
import dataclasses
import tempfile
from typing import NamedTuple

import command
from environments import peer_python
from peer_batches import padding_share, sample_batches
from turns import Side, Turn, describe_ratio, median_speed, take_turns
from worker import Job

from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.config.data import DataConfig
from t2t_keras.config.model import ModelConfig, TransformerConfig
from t2t_keras.config.run import RunConfig
from t2t_keras.config.training import HardwareConfig, TrainingConfig
from t2t_keras.corpus.texts import prepare_texts
from t2t_keras.training.architecture import planned_architecture, with_vocabularies
from t2t_keras.training.data.encoding import prepare_records, prepare_vocabularies
from t2t_keras.training.data.mixture import Mixture, Part
from t2t_keras.vocabulary.vocabulary import encode_pairs

BATCH_TOKENS = 1800
PEER_BATCHES = 16
TURN_SECONDS = 2
PRECISIONS = {"float32": "float32", "bfloat16": "mixed_bfloat16"}
OURS = "t2t-keras"


class Shape(NamedTuple):
    model: ModelConfig
    vocab_size: int
    # PyTorch prepares kernels for each new batch shape, which shows only when updates are short.
    warm_up_updates: int
    turns: int


SHAPES = {
    "multi30k": Shape(
        ModelConfig(num_layers=3, d_model=128, d_ff=256, num_heads=4, norm="pre"),
        vocab_size=5000,
        warm_up_updates=PEER_BATCHES,
        turns=7,
    ),
    "base": Shape(ModelConfig(), vocab_size=37000, warm_up_updates=1, turns=5),
}


@dataclasses.dataclass(frozen=True)
class Workload:
    config: RunConfig
    architecture: TransformerConfig
    our_job: Job
    peer_job: Job
    source_tokens_per_target_token: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, default="multi30k")
    command.add_data_flag(parser)
    parser.add_argument("--turns", type=command.positive, help="Turns of each side.")
    flags = parser.parse_args()
    shape = SHAPES[flags.shape]
    workload = prepare_workload(shape, flags.data)

    import_tensorflow_quietly()
    from peak import describe_machine, forward_flops, peak_flops

    from t2t_keras.training.hardware import cpu_has_bfloat16

    # Where bfloat16 is emulated, an update takes minutes and nobody would use it.
    dtypes = list(PRECISIONS) if cpu_has_bfloat16() else ["float32"]
    with tempfile.TemporaryDirectory() as scratch_dir:
        sides = our_sides(workload, dtypes) + peer_sides(workload, dtypes, scratch_dir)
        peaks = {dtype: peak_flops(dtype) for dtype in dtypes}
        turns = take_turns(sides, flags.turns or shape.turns, TURN_SECONDS, shape.warm_up_updates)
    peaks = {dtype: max(peaks[dtype], peak_flops(dtype)) for dtype in dtypes}

    padding = padding_share(workload.peer_job["batches"], workload.peer_job["pad_id"])
    described_peaks = " and ".join(f"{peaks[dtype] / 1e9:.0f} in {dtype}" for dtype in dtypes)
    print(f"Training, {flags.shape} shape, the median of {len(turns[sides[0].name])} turns.")
    print(f"{describe_machine()}. Peak GFLOP/s of matrix products: {described_peaks}.")
    print(
        f"Tokens are target tokens without padding. The peers' batches hold {padding:.0%} of it.\n"
    )
    # The backward pass takes two products for each one of the forward pass.
    flops = 3 * forward_flops(workload.architecture, workload.source_tokens_per_target_token, 1)
    print_results(turns, {side.name: peaks[side.job["dtype"]] / flops for side in sides})


def prepare_workload(shape: Shape, data: str | None) -> Workload:
    config = RunConfig(
        data=DataConfig(
            train_data=(command.multi30k_files(data, "train"),),
            dev_data=(command.multi30k_files(data, "val"),),
            test_data=(command.multi30k_files(data, "test_2016_flickr"),),
            vocab_size=shape.vocab_size,
        ),
        model=shape.model,
        training=TrainingConfig(batch_tokens=BATCH_TOKENS, batching="pack"),
    )
    texts = prepare_texts(config.data, config.data.data_seed)
    mixture = Mixture(texts.name, [Part(texts)], [texts])
    vocabularies = prepare_vocabularies(mixture, config.data)
    records = prepare_records(texts, vocabularies, config.data)
    architecture = with_vocabularies(planned_architecture(config), vocabularies)
    # The table keeps all its rows, even if so small a corpus cannot fill them.
    stack = dataclasses.replace(architecture.encoder, vocab_size=shape.vocab_size)
    architecture = dataclasses.replace(architecture, encoder=stack, decoder=stack)

    pairs = encode_pairs(list(texts.train()), vocabularies)
    pad_id, start_id = vocabularies.target.pad_id, vocabularies.target.start_id
    source_tokens, target_tokens = (sum(map(len, side)) for side in zip(*pairs, strict=True))
    return Workload(
        config,
        architecture,
        our_job={
            "architecture": architecture.to_dict(),
            "records": str(records.folder.resolve()),
            "start_id": start_id,
        },
        peer_job={
            "shape": stack.to_dict(),
            "batches": sample_batches(pairs, BATCH_TOKENS, PEER_BATCHES, pad_id, start_id),
            "pad_id": pad_id,
        },
        source_tokens_per_target_token=source_tokens / target_tokens,
    )


def our_sides(workload: Workload, dtypes: list[str]) -> list[Side]:
    sides = []
    for dtype in dtypes:
        hardware = HardwareConfig(precision=PRECISIONS[dtype])
        config = dataclasses.replace(workload.config, hardware=hardware)
        job = workload.our_job | {"config": config.to_dict(), "dtype": dtype}
        sides.append(Side(f"{OURS} {dtype}", "our_training", job))
    return sides


def peer_sides(workload: Workload, dtypes: list[str], scratch_dir: str) -> list[Side]:
    job = workload.peer_job | {"scratch_dir": scratch_dir, "dtype": "float32"}
    opennmt, pytorch = peer_python("opennmt-tf"), peer_python("pytorch")
    return [Side("OpenNMT-tf float32", "peers.opennmt_training", job, opennmt)] + [
        Side(f"PyTorch {dtype}", "peers.pytorch_training", job | {"dtype": dtype}, pytorch)
        for dtype in dtypes
    ]


def print_results(turns: dict[str, list[Turn]], speeds_at_peak: dict[str, float]) -> None:
    peers = [name for name in turns if not name.startswith(OURS)]
    command.print_table(
        ["side", "tokens an update", "tokens a second", f"ratio to {peers[0]} (range)", "of peak"],
        [
            [
                name,
                f"{sum(turn.tokens for turn in own) / sum(turn.rounds for turn in own):,.0f}",
                f"{median_speed(own):,.0f}",
                describe_ratio(own, turns[peers[0]]),
                f"{median_speed(own) / speeds_at_peak[name]:.0%}",
            ]
            for name, own in turns.items()
        ],
    )


if __name__ == "__main__":
    command.run(main)
