"""OpenNMT-tf's Transformer, set to the paper's model. It has no bfloat16."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import opennmt
import tensorflow as tf
from worker import Job, serve

Features = dict[str, tf.Tensor]


def new_model(job: Job) -> opennmt.models.Transformer:
    shape = job["shape"]
    model = opennmt.models.Transformer(
        num_layers=shape["num_layers"],
        num_units=shape["d_model"],
        num_heads=shape["num_heads"],
        ffn_inner_dim=shape["d_ff"],
        dropout=shape["dropout"],
        attention_dropout=0,
        ffn_dropout=0,
        mha_bias=False,
        output_layer_bias=False,
        pre_norm=shape["norm"] == "pre",
        share_embeddings=opennmt.models.EmbeddingsSharingLevel.ALL,
    )
    # The batches hold ids, so only the size matters. It adds a row for unknown words itself.
    vocabulary = Path(job["scratch_dir"], "opennmt_vocabulary.txt")
    vocabulary.write_text("".join(f"{row}\n" for row in range(shape["vocab_size"] - 1)))
    model.initialize(
        {"source_vocabulary": str(vocabulary), "target_vocabulary": str(vocabulary)},
        params={
            "optimizer": "Adam",
            "optimizer_params": {"beta_1": 0.9, "beta_2": 0.98, "epsilon": 1e-9},
            "learning_rate": 1e-4,
            "label_smoothing": 0.1,
            "average_loss_in_time": True,
        },
    )
    return model


def as_features(batch: dict[str, list[list[int]]], pad_id: int) -> tuple[Features, Features]:
    ids = {name: tf.constant(rows, tf.int64) for name, rows in batch.items()}
    lengths = {name: tf.math.count_nonzero(ids[name] != pad_id, 1, dtype=tf.int32) for name in ids}
    return (
        {"ids": ids["source"], "length": lengths["source"]},
        {"ids": ids["target"], "ids_out": ids["labels"], "length": lengths["labels"]},
    )


def updates(job: Job) -> Iterator[int]:
    model = new_model(job)
    optimizer = model.get_optimizer()
    batches = [as_features(batch, job["pad_id"]) for batch in job["batches"]]
    any_size = tf.nest.map_structure(
        lambda x: tf.TensorSpec([None] * x.shape.rank, x.dtype), batches[0]
    )

    # `model.train` does without the gradient accumulator of OpenNMT-tf's own loop.
    @tf.function(input_signature=any_size)
    def update(source: Features, target: Features) -> tf.Tensor:
        return model.train(source, target, optimizer)

    for source, target in itertools.cycle(batches):
        assert tf.math.is_finite(update(source, target))
        yield int(tf.reduce_sum(target["length"]))


if __name__ == "__main__":
    serve(updates)
