"""Models, corpora and runs that are small enough for tests."""

import functools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.model import StackConfig, TransformerConfig
from t2t_keras.corpus.datasets.builtin import generate
from t2t_keras.formats.trees import parse_tree
from t2t_keras.model.weights import assign_variables, named_variables, read_variables
from t2t_keras.pretrained.loading import open_model
from t2t_keras.storage.directions import with_direction
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.vocabulary.sentence_pieces import learn_vocabulary
from t2t_keras.vocabulary.trees import (
    TreeVocabulary,
    WordVocabulary,
    bracket_ids,
    learn_tree_vocabulary,
)
from t2t_keras.vocabulary.vocabulary import Vocabularies

ROOT = Path(__file__).resolve().parents[1]
SHIPPED = ROOT / "saved_models" / "en_de"
SHAPE = {"num_layers": 2, "d_model": 16, "d_ff": 24, "num_heads": 2}
RUN_FLAGS = """
    --vocab_size=400 --num_layers=1 --d_model=16 --d_ff=16 --num_heads=2 --batching=pack
    --batch_tokens=300 --warmup_steps=5 --learning_rate=0.01 --log_steps=1 --holdout_pairs=4
    --beam_size=2 --extra_length=3 --average_checkpoints=1
""".split()  # noqa: SIM905


def load(path, source_lang="", target_lang=""):
    """The model in one direction, with its weights read."""
    return with_direction(open_model(path), source_lang, target_lang).in_memory()


def architecture(vocab_size=30, tied=True, **shape):
    stack = StackConfig(vocab_size=vocab_size, **SHAPE | shape)
    return TransformerConfig(encoder=stack, decoder=stack, share_embeddings=tied, tie_output=tied)


def random_model(config):
    """Gains and biases are random too, so that a mix-up of two of them shows."""
    from t2t_keras.model.transformer import Transformer

    model, random = Transformer(config), np.random.default_rng(0)
    variables = named_variables(model)
    weights = {
        name: random.normal(name.endswith("gain"), 0.3, variable.shape).astype(np.float32)
        for name, variable in variables.items()
    }
    assign_variables(variables, weights)
    return model


@functools.cache
def vocabularies():
    vocabulary = learn_vocabulary((side for pair in generate()[:500] for side in pair), 400)
    return Vocabularies(vocabulary, vocabulary)


def untrained(max_length=24, **decoding):
    config = architecture(vocabularies().source.size)
    decoding = DecodingConfig(**{"extra_length": 4} | decoding)
    info = ModelInfo(architecture=config, decoding=decoding, max_length=max_length)
    return TrainedModel(info, vocabularies(), read_variables(named_variables(random_model(config))))


def trees(count):
    """The built-in sentences under brackets that follow a simple rule."""
    for source, _ in generate()[:count]:
        *words, stop = re.findall(r"[\w-]+|[^\w\s]", source)
        leaves = [f"(NN {word})" for word in words]
        yield f"(ROOT (S (NP-SBJ {leaves[0]}) (VP {' '.join(leaves[1:])}) (. {stop})))"


@functools.cache
def untrained_parser(max_length=24, **decoding):
    read = map(parse_tree, trees(200))
    learned = learn_tree_vocabulary([(" ".join(tree.words), str(tree)) for tree in read], 400)
    both = Vocabularies(WordVocabulary(learned.model), TreeVocabulary(learned.model))
    config = architecture(learned.size)
    weights = read_variables(named_variables(random_model(config)))
    # Brackets are 6 pieces in 400, so they need a push to be chosen by chance.
    for ids in bracket_ids(learned):
        weights["target_embedding"][ids] *= 6
    decoding = DecodingConfig(**{"extra_length": 9} | decoding)
    info = ModelInfo(architecture=config, decoding=decoding, max_length=max_length, task="parsing")
    return TrainedModel(info, both, weights)


def pairs(count):
    return list(generate()[:count])


def write_corpus(folder, pairs=None, name="train"):
    """Two aligned files, as the value of a data flag."""
    files = [folder / f"{name}.{language}" for language in ("en", "de")]
    for side, file in enumerate(files):
        lines = (pair[side] + "\n" for pair in pairs or generate()[:200])
        file.write_text("".join(lines), encoding="utf-8")
    return ",".join(map(str, files))


def train_command(folder, name="run", *flags):
    if not (folder / "train.en").exists():
        write_corpus(folder)
    return [
        "train",
        *RUN_FLAGS,
        f"--train_data={folder}/train.en,{folder}/train.de",
        f"--model_dir={folder / name}",
        f"--export_dir={folder / 'exports' / name}",
        *flags,
    ]


def start(arguments, hidden=("tensorflow_text",), setup="", pipe=False, **environment):
    """A command in a process of its own, in which the `hidden` packages seem not installed."""
    program = (
        f"import signal, sys; sys.modules.update(dict.fromkeys({list(hidden)}))\n{setup}\n"
        # Tests that run in the background would pass on that they ignore Ctrl-C.
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from t2t_keras.cli.main import main; main()"
    )
    return subprocess.Popen(
        [sys.executable, "-c", program, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(ROOT), "CUDA_VISIBLE_DEVICES": "-1"} | environment,
        stdin=subprocess.PIPE if pipe else None,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process, status=0, seconds=240):
    """Its stdout and stderr."""
    try:
        out, err = process.communicate(timeout=seconds)
    finally:
        process.kill()
    assert process.returncode == status, err
    return out, err


def metrics(run, key):
    """By step."""
    rows = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [(row["step"], row[key]) for row in rows if key in row]
