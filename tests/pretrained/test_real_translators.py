"""T5 and Marian against `transformers`, which gets an environment of its own."""

import json
import re
import shlex
import subprocess

import numpy as np
import pytest
import tensorflow as tf

from benchmarks.environments import peer_python
from t2t_keras import Translator, UserError
from t2t_keras.export import text_ops
from t2t_keras.formats.lines import read_lines
from t2t_keras.pretrained.loading import open_model
from tests import tiny

pytestmark = pytest.mark.slow
EMOJI = ["😀", "👍🏽", "🇫🇷", "❤️", "👩‍👩‍👧"]
EXTRA_LENGTH = 20


def sentences(path):
    """Short news, half with accents and half with digits. Every fourth gets an emoji."""
    lines = sorted({line.strip() for line in read_lines(path)}, key=lambda line: (len(line), line))
    accented = [line for line in lines if re.search("[À-ɏ]", line)][:100]
    with_digits = [line for line in lines if re.search(r"\d", line) and line not in accented]
    lines = [*accented, *with_digits][:200]
    return [line + f" {EMOJI[n % 5]}" * (n % 4 == 0) for n, line in enumerate(lines)]


def peer(*arguments):
    script = tiny.ROOT / "tests" / "pretrained" / "reference_translator.py"
    subprocess.run([peer_python("transformers"), script, *map(str, arguments)], check=True)


@pytest.mark.parametrize("name", ["google-t5/t5-small", "google/flan-t5-small", "marian"])
def test_ids_logits_and_greedy_text_are_those_of_transformers(real_data, tmp_path, name):
    if name == "marian":
        name = model = str(tmp_path / "marian")
        peer("marian", real_data / "opus_mt", name)
        direction, prefix = ("fr", "en"), ""
    else:
        model, direction, prefix = f"hf://{name}", ("en", "de"), "translate English to German: "
    texts = sentences(real_data / f"newstest/en-fr/newstest2013.{direction[0]}")
    (tmp_path / "texts.json").write_text(json.dumps(texts))
    peer("translate", name, prefix, tmp_path / "texts.json", EXTRA_LENGTH, tmp_path / "out.npz")

    trained = tiny.load(model, *direction)
    translator = Translator(
        trained.with_decoding(
            beam_size=1, extra_length=EXTRA_LENGTH, engine="tensorflow", protect=False
        )
    )
    source, transformer = trained.vocabularies.source, translator.model
    ids = source.encode(texts)
    assert text_ops.tokenizer(source).tokenize(text_ops.clean(tf.constant(texts))).to_list() == ids
    rows = dict.fromkeys(("source", "target"), tf.TensorSpec([1, None], tf.int32))
    forward, errors = tf.function(transformer, [rows]), []
    with np.load(tmp_path / "out.npz") as theirs:
        assert list(map(source.framed, ids)) == [theirs[f"source{n}"].tolist() for n in range(200)]
        for n in range(200):
            logits = forward({side: np.int32([theirs[f"{side}{n}"]]) for side in rows}).numpy()
            errors.append(np.abs(logits[0, theirs[f"places{n}"]] - theirs[f"logits{n}"]).max())
        # Flan-T5 writes only spaces for a few, and then we keep the source.
        expected = [str(theirs[f"text{n}"]) or text for n, text in enumerate(texts)]
    same = sum(map(str.__eq__, translator.translate(texts), expected))
    print(f"Largest error {max(errors):.1e}; the same text for {same} of 200")
    assert max(errors) < 1e-3
    assert same >= 198


@pytest.mark.parametrize("name", ["google-t5/t5-small", "google/flan-t5-small"])
def test_the_command_for_a_pickle_gives_the_same_model(real_data, tmp_path, name):
    """It also saves as `transformers` 5 does: with no spiece.model, and always called tied."""
    python = peer_python("transformers")
    pickle = (
        "import sys, torch, transformers as t; name, out = sys.argv[1:]\n"
        "model = t.AutoModelForSeq2SeqLM.from_pretrained(name); model.config.save_pretrained(out)\n"
        "torch.save(model.state_dict(), f'{out}/pytorch_model.bin')\n"
        "t.AutoTokenizer.from_pretrained(name).save_pretrained(out)"
    )
    subprocess.run([python, "-c", pickle, name, tmp_path / "a pickle"], check=True)
    with pytest.raises(UserError) as refusal:
        open_model(tmp_path / "a pickle")
    command = shlex.split(re.search("run `(.*)`", str(refusal.value))[1])
    subprocess.run([python, *command[1:]], check=True, cwd=tmp_path)

    saved, original = open_model(tmp_path / "converted"), open_model(f"hf://{name}")
    assert saved.info.architecture == original.info.architecture
    for key, weight in original.weights.items():
        np.testing.assert_array_equal(saved.weights[key], weight)
    texts = sentences(real_data / "newstest/en-fr/newstest2013.fr")
    assert saved.vocabularies.source.encode(texts) == original.vocabularies.source.encode(texts)
