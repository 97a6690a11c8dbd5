import shutil

import numpy as np
import pytest
import tensorflow as tf

from t2t_keras import ModelConfig, Translator
from t2t_keras.cli import train
from t2t_keras.cli.flags import parse
from t2t_keras.export.contract import MAX_TEXT_PIECES
from t2t_keras.model.weights import named_variables, read_variables
from t2t_keras.storage.runs import RunFolder
from t2t_keras.training.architecture import is_frozen
from t2t_keras.training.setup import prepare
from t2t_keras.translation.as_exported import AsExported
from tests import tiny
from tests.pretrained.checkpoints import start

TEXTS = ["The dog sees the king.", "", "Été 中文 🦜", "\0", "Mr. Smith helps. " * 12]


@pytest.mark.slow
def test_it_resumes_translates_and_exports_without_its_sources(cli, tmp_path, bert, gpt2):
    sources = [shutil.copytree(folder, tmp_path / folder.name) for folder in (bert, gpt2)]
    flags = [f"--encoder_from={sources[0]}", f"--decoder_from={sources[1]}", "--freeze=pretrained"]
    command = tiny.train_command(tmp_path, "run", *flags, "--max_length=64")
    assert cli(*command, "--train_steps=2", "--noexport").status == 0
    for folder in sources:
        shutil.rmtree(folder)
    assert "--freeze was pretrained and is" in cli(*command, "--freeze=encoder").err
    assert cli(*command, "--train_steps=4").status == 0

    checkpoint = RunFolder(tmp_path / "run").checkpoints.newest()
    before = read_variables(named_variables(start(encoder_from=bert, decoder_from=gpt2)[0]))
    for name, weight in checkpoint.weights.items():
        is_new = "cross_attention" in name
        assert (f"adam/m/{name}" in checkpoint.optimizer) == is_new
        assert np.array_equal(weight, before[name]) != is_new

    version = tmp_path / "exports" / "run" / "1"
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        loaded = tf.compat.v1.saved_model.load(session, ["serve"], str(version))
        signature = loaded.signature_def["serving_default"]
        feed = {signature.inputs["text"].name: TEXTS}
        served = [
            text.decode() for text in session.run(signature.outputs["translation"].name, feed)
        ]
    translator = Translator.load(version)
    answers = AsExported(translator.trained, translator.engine, MAX_TEXT_PIECES)(TEXTS, 1)
    assert served == [answer.translations[0].text for answer in answers]
    card = (version / "MODEL_CARD.md").read_text(encoding="utf-8")
    assert "| bert and gpt2 |" in card and str(tmp_path) not in card
    assert "does not support" in cli("export", f"--model_dir={version}", "--format=ctranslate2").err


def one_side_from(side, folder, tmp_path):
    own = [f"--{side}_from={folder}", "--d_model=8", "--max_length=64"]
    return tiny.train_command(tmp_path, "run", *own, "--train_steps=1", "--noexport")


@pytest.mark.slow
@pytest.mark.parametrize("side", ["encoder", "decoder"])
def test_one_pretrained_side_trains_with_a_new_one(cli, tmp_path, bert, gpt2, side):
    assert cli(*one_side_from(side, bert if side == "encoder" else gpt2, tmp_path)).status == 0


@pytest.mark.parametrize("side", ["encoder", "decoder"])
def test_the_side_that_is_left_out_takes_the_flags(tmp_path, bert, gpt2, side):
    _, *words = one_side_from(side, bert if side == "encoder" else gpt2, tmp_path)
    folder = RunFolder(tmp_path / "run")
    prepare(train.make_config(parse(words, train.FLAGS)), folder)
    architecture = folder.info().architecture
    stacks = architecture.encoder, architecture.decoder
    kinds = [type(vocabulary).__name__ for vocabulary in folder.vocabularies()]
    assert ([stack.d_model for stack in stacks], kinds) == {
        "encoder": ([12, 8], ["WordPieces", "SentencePieces"]),
        "decoder": ([8, 16], ["SentencePieces", "BytePieces"]),
    }[side]


@pytest.mark.parametrize(
    ("freeze", "frozen"),
    [("encoder", "1110000"), ("embeddings", "1101000"), ("pretrained", "0001100")],
)
def test_each_group_freezes_its_weights(freeze, frozen):
    names = ["source_embedding", "encoder/positions", "encoder/0/feed_forward/inner/bias"]
    names += ["target_embedding", "decoder/final_norm/gain", "decoder/0/cross_attention/norm/gain"]
    names += ["decoder/1/cross_attention/key/kernel"]
    model = ModelConfig(decoder_from="gpt2", freeze=freeze)
    assert "".join(str(int(is_frozen(name, model))) for name in names) == frozen
