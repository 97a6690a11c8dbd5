import json

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf
from safetensors.numpy import load_file, save_file

from t2t_keras import UserError
from t2t_keras.model.costs import count_parameters
from tests import tiny
from tests.pretrained import checkpoints
from tests.pretrained.checkpoints import start

SOURCE, TARGET = [2, 17, 30, 41, 3], [0, 99, 260, 7]


def test_at_step_0_the_encoder_is_bert_and_the_decoder_is_gpt2(bert, gpt2):
    model, _ = start(encoder_from=bert, decoder_from=gpt2)
    inputs = {"source": tf.constant([SOURCE]), "target": tf.constant([TARGET])}
    expected = checkpoints.bert_states(bert, SOURCE)
    np.testing.assert_allclose(model.encode(inputs)[0], expected, atol=1e-5)
    np.testing.assert_allclose(model(inputs)[0], checkpoints.gpt2_logits(gpt2, TARGET), atol=1e-5)
    assert count_parameters(model.config) == model.count_params()


def test_older_tokeniser_files_give_the_same_ids(bert, gpt2, copy):
    older = {"encoder_from": copy(bert), "decoder_from": copy(gpt2)}
    for folder in older.values():
        (folder / "tokenizer.json").unlink()
    texts = checkpoints.texts()[-9:]
    both = start(**older)[1], start(encoder_from=bert, decoder_from=gpt2)[1]
    for old, new in zip(*both, strict=True):
        assert old.encode(texts) == new.encode(texts)


def test_sharded_bfloat16_weights_with_a_padded_table_load(gpt2, copy):
    folder = copy(gpt2)
    tensors = {
        k: v.astype(ml_dtypes.bfloat16) for k, v in load_file(gpt2 / "model.safetensors").items()
    }
    table = tensors.pop("wte.weight")
    (folder / "model.safetensors").unlink()
    save_file(tensors, folder / "a.safetensors")
    save_file(
        {"transformer.wte.weight": np.concatenate([table, table[:8]])}, folder / "b.safetensors"
    )
    index = {"weight_map": {"x": "a.safetensors", "y": "b.safetensors"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    model, _ = start(decoder_from=folder)
    np.testing.assert_array_equal(model.target_embedding.table, table.astype(np.float32))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda w: w | {"h.0.adapter": w["ln_f.bias"]}, "not supported, such as h.0.adapter"),
        (lambda w: w | {"lm_head.weight": -w["wte.weight"]}, "an output layer apart"),
        (lambda w: {k: v for k, v in w.items() if k != "ln_f.bias"}, "lacks the weight ln_f.bias"),
        (lambda w: w | {"wpe.weight": w["wpe.weight"][:9]}, "decoder/positions .* does not fit"),
    ],
)
def test_a_weight_that_finds_no_place_is_an_error(gpt2, copy, change, message):
    folder = copy(gpt2)
    save_file(change(load_file(gpt2 / "model.safetensors")), folder / "model.safetensors")
    with pytest.raises(UserError, match=message):
        start(decoder_from=folder)


def refusal(cli, tmp_path, *flags):
    status, out, err = cli(*tiny.train_command(tmp_path, "run", "--max_length=64", *flags))
    assert (status, out, err.count("\n")) == (2, "", 1)
    return err


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model_type": "roberta"}, "is a roberta model: give one whose model_type is bert"),
        ({"position_embedding_type": "relative_key"}, "relative_key, which is not supported"),
        ({"hidden_act": "swish"}, "hidden_act=swish"),
        ({"max_position_embeddings": 32}, "--max_length=64 is past the encoder's 32 learned"),
    ],
)
def test_an_unsupported_model_or_length_gets_one_line(cli, tmp_path, bert, copy, settings, message):
    config = copy(bert) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | settings))
    assert message in refusal(cli, tmp_path, f"--encoder_from={config.parent}")


def test_an_unknown_name_gets_one_line(cli, tmp_path, hub):
    assert "check the name" in refusal(cli, tmp_path, "--decoder_from=some/model")
