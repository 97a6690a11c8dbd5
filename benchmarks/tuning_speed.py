"""Target tokens a second in the updates of `finetune_full.flags`, ours and `transformers`'.

Both tune the same weights in float32, on the same ids and with as many tokens an update.
"""

import argparse

import command
from environments import peer_python
from peer_batches import padding_share, sample_batches
from turns import Side, describe_ratio, median_speed, take_turns

from t2t_keras.cli import flags as command_line
from t2t_keras.cli import train
from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.corpus.texts import prepare_texts
from t2t_keras.training.data.encoding import as_seen, prepare_records
from t2t_keras.training.data.mixture import Mixture, Part
from t2t_keras.training.settings import resolve
from t2t_keras.vocabulary.vocabulary import encode_pairs

PEER_BATCHES = 8  # A turn takes each of them once.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--name", default="google-t5/t5-small")
    parser.add_argument("--train_data", required=True)
    parser.add_argument("--turns", type=command.positive, default=3, help="Turns of each side.")
    flags = parser.parse_args()
    import_tensorflow_quietly()
    from t2t_keras.training.start import Start

    typed = [f"--init_from=hf://{flags.name}", f"--train_data={flags.train_data}"]
    typed = ["--flagfile=finetune_full", *typed, "--precision=float32"]
    request = train.make_config(command_line.parse(typed, train.FLAGS))
    config, parent = resolve(request)
    start = Start(config, parent)
    texts = prepare_texts(config.data, config.training.seed)
    vocabularies = start.vocabularies(Mixture(texts.name, [Part(texts)], [texts]))
    records = prepare_records(texts, vocabularies, config.data)
    pad_id, start_id = vocabularies.target.pad_id, vocabularies.target.start_id
    pairs = encode_pairs(
        list(as_seen(texts.train(), config.data, vocabularies.source)), vocabularies
    )
    batches = sample_batches(pairs, config.training.batch_tokens, PEER_BATCHES, pad_id, start_id)

    ours = {"config": config.to_dict(), "architecture": start.plan.to_dict(), "start_id": start_id}
    theirs = {"name": flags.name, "batches": batches, "pad_id": pad_id}
    theirs["frozen_embeddings"] = "embeddings" in config.model.freeze
    sides = [
        Side("t2t-keras", "our_training", ours | {"records": str(records.folder.resolve())}),
        Side("transformers", "peers.transformers_training", theirs, peer_python("transformers")),
    ]
    turns = take_turns(sides, flags.turns, 0, warm_up_rounds=2, rounds=PEER_BATCHES)
    print(f"The peer's batches hold {padding_share(batches, pad_id):.0%} of padding.\n")
    command.print_table(
        ["side", "tokens an update", "tokens a second", "ratio (range)"],
        [
            [
                name,
                f"{sum(turn.tokens for turn in own) / sum(turn.rounds for turn in own):,.0f}",
                f"{median_speed(own):,.0f}",
                describe_ratio(own, turns["transformers"]),
            ]
            for name, own in turns.items()
        ],
    )


if __name__ == "__main__":
    command.run(main)
