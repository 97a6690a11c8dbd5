"""The real checkpoints against `transformers`, which gets an environment of its own."""

import json
import subprocess

import numpy as np
import pytest
import tensorflow as tf

from benchmarks.environments import peer_python
from t2t_keras.export import text_ops
from t2t_keras.formats.lines import read_lines
from tests import tiny
from tests.pretrained.checkpoints import start

pytestmark = pytest.mark.slow
BERT, GPT2 = "google-bert/bert-base-multilingual-cased", "openai-community/gpt2"
EMOJI = ["😀", "👍🏽", "🇫🇷", "❤️", "👩‍👩‍👧"]


@pytest.fixture(scope="module")
def texts(real_data):
    """News with accents and digits. It has no emoji, so every other sentence gets one."""
    lines = read_lines(real_data / "newstest/en-fr/newstest2013.fr")
    lines = [line.strip() for line in lines if not line.isascii() and any(map(str.isdigit, line))]
    return [line + f" {EMOJI[n % 5]}" * (n % 2) for n, line in enumerate(lines[:100])]


def reference(name, texts, folder):
    (folder / "texts.json").write_text(json.dumps(texts))
    python = peer_python("transformers")
    script = tiny.ROOT / "tests" / "pretrained" / "reference.py"
    subprocess.run([python, script, name, folder / "texts.json", folder / "out.npz"], check=True)
    with np.load(folder / "out.npz") as arrays:
        yield from ((arrays[f"ids{n}"].tolist(), arrays[f"out{n}"]) for n in range(100))


def test_bert_gives_the_ids_and_states_of_transformers(texts, tmp_path):
    model, (vocabulary, _) = start(encoder_from=BERT)
    exported = text_ops.tokenizer(vocabulary).tokenize(text_ops.clean(tf.constant(texts))).to_list()
    assert exported == vocabulary.encode(texts)
    errors = []
    for ours, (ids, states) in zip(exported, reference(BERT, texts, tmp_path), strict=True):
        assert vocabulary.framed(ours) == ids
        errors.append(np.abs(model.encode({"source": tf.constant([ids])})[0] - states).max())
    print(f"BERT's largest error: {max(errors):.1e}")
    assert max(errors) < 1e-3


def test_gpt2_gives_the_ids_and_logits_of_transformers(texts, tmp_path):
    model, (_, vocabulary) = start(decoder_from=GPT2)
    errors = []
    for text, (ids, logits) in zip(texts, reference(GPT2, texts, tmp_path), strict=True):
        assert [vocabulary.start_id, *vocabulary.encode([text])[0]] == ids
        inputs = {"source": tf.constant([[5, 6]]), "target": tf.constant([ids])}
        errors.append(np.abs(model(inputs)[0] - logits).max())
    print(f"GPT-2's largest error: {max(errors):.1e}")
    assert max(errors) < 1e-3
