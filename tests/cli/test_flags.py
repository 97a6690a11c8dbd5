import codecs
import re

import pytest

from t2t_keras.base.errors import UserError
from t2t_keras.cli import flags, train
from t2t_keras.cli.flagfiles import shipped_folder
from t2t_keras.config.run import RunConfig


def config(*arguments):
    return train.make_config(flags.parse([str(each) for each in arguments], train.FLAGS))


def settings(*arguments):
    return config(*arguments).values()


BASE = {
    "dataset": "tfds:wmt14_translate/de-en",
    "source_lang": "en",
    "target_lang": "de",
    "vocab_size": 37000,
    "vocabulary": "shared",
    "tie_embeddings": True,
    "num_layers": 6,
    "encoder_layers": None,
    "decoder_layers": None,
    "d_model": 512,
    "d_ff": 2048,
    "num_heads": 8,
    "d_k": None,
    "d_v": None,
    "dropout": 0.1,
    "norm": "post",
    "activation": "relu",
    "positions": "sinusoidal",
    "window": None,
    "batch_tokens": 25000,
    "batching": "bucket",
    "schedule": "paper",
    "learning_rate": None,
    "warmup_steps": 4000,
    "train_steps": 100_000,
    "train_minutes": None,
    "patience": None,
    "label_smoothing": 0.1,
    "token_dropout": 0,
    "consistency": 0,
    "weight_decay": 0,
    "clip_norm": None,
    "precision": "float32",
    "checkpoint_steps": 1500,
    "average_checkpoints": 5,
    "beam_size": 4,
    "alpha": 0.6,
    "extra_length": 50,
}
BIG = BASE | {"d_model": 1024, "d_ff": 4096, "num_heads": 16, "dropout": 0.3}
BIG |= {"train_steps": 300_000, "checkpoint_steps": 600, "average_checkpoints": 20}
FRENCH = {"dataset": "tfds:wmt14_translate/fr-en", "target_lang": "fr", "vocab_size": 32000}
RECIPES = {
    "base": BASE,
    "big": BIG,
    "base_en_fr": BASE | FRENCH,
    "big_en_fr": BIG | FRENCH | {"dropout": 0.1},
}


@pytest.mark.parametrize("name", RECIPES)
def test_the_flagfile_is_the_recipe_of_the_paper(name):
    given = settings(f"--flagfile={name}")
    assert given["protect"] is given["train_with_masks"] is False
    assert {key: given[key] for key in RECIPES[name]} == RECIPES[name]


@pytest.mark.parametrize("path", sorted(shipped_folder().glob("*.flags")), ids=lambda p: p.stem)
def test_shipped_flagfiles_work_from_anywhere_and_hold_no_path(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = ["--train_data=a,b"] + ["--source_text=c"] * ("--teacher=" in path.read_text())
    made = config(f"--flagfile={path.stem}", *data)
    assert made == config(f"--flagfile={path}", *data)
    assert (made.model_dir, made.data.dataset) == (f"runs/{path.stem}", "")
    assert "_data=" not in path.read_text()


@pytest.mark.parametrize(
    ("words", "masks", "protect"),
    [
        ("", False, True),
        ("--protect", True, True),
        ("--flagfile=small --noprotect", False, False),
        ("--flagfile=small --notrain_with_masks", False, True),
        ("--noprotect --train_with_masks", True, False),
    ],
)
def test_protect_also_trains_with_masks_unless_that_is_given(words, masks, protect):
    made = config("--dataset=builtin", *words.split())
    for each in (made, config(*made.to_flags())):
        assert (each.data.train_with_masks, each.decoding.protect) == (masks, protect)


def test_no_two_settings_share_a_name():
    names = [field.name for fields in train.FLAGS.values() for field in fields]
    assert len(names) == len(set(names))


def test_a_nested_flagfile_is_found_beside_the_one_that_names_it(tmp_path):
    (tmp_path / "inner.flags").write_text("--d_ff=7\n--seed=3\n")
    (tmp_path / "outer.flags").write_text("--dataset=builtin\n--flagfile=inner.flags\n--seed=4")
    given = settings("--d_ff=5", f"--flagfile={tmp_path}/outer.flags")
    assert (given["d_ff"], given["seed"]) == (7, 4)


def test_data_adds_up_but_the_command_line_replaces_a_flagfile(tmp_path):
    (tmp_path / "f").write_text("--train_data=a\n--train_data=b\n--dev_data=c\n")
    data = config("--dev_data=d", f"--flagfile={tmp_path}/f", "--dev_data=e").data
    assert (data.train_data, data.dev_data) == (("a", "b"), ("d", "e"))


@pytest.mark.parametrize(
    "mark, encoding",
    [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")],
)
def test_a_flagfile_saved_on_windows_works(tmp_path, mark, encoding):
    text = '--seed=3 \r\n# Größe\r\n\r\n--train_data="C:\\Meine Sätze\\a.tsv"\r\n'
    (tmp_path / "f").write_bytes(mark + text.encode(encoding))
    given = settings(f"--flagfile={tmp_path}/f")
    assert (given["seed"], given["train_data"]) == (3, ("C:\\Meine Sätze\\a.tsv",))


def test_a_flagfile_whose_encoding_is_not_clear_is_refused(tmp_path):
    (tmp_path / "f").write_bytes("--train_data=Sätze.tsv".encode("cp1252"))
    with pytest.raises(UserError, match="save it as UTF-8"):
        settings(f"--flagfile={tmp_path}/f")


def test_an_empty_value_takes_back_a_limit():
    assert settings("--flagfile=multi30k", "--train_minutes=")["train_minutes"] is None


@pytest.mark.parametrize(
    ("lines", "frozen"), [("--freeze=", ()), ("--freeze=\n--freeze=pretrained", ("pretrained",))]
)
def test_an_empty_value_takes_back_a_list_in_a_file_as_on_the_command_line(tmp_path, lines, frozen):
    (tmp_path / "f").write_text(f"--flagfile=bert_distilgpt2\n--dataset=builtin\n{lines}")
    assert settings(f"--flagfile={tmp_path}/f")["freeze"] == frozen
    assert settings(*(tmp_path / "f").read_text().split())["freeze"] == frozen


def test_a_mistake_in_a_flagfile_is_named_by_its_line(tmp_path):
    (tmp_path / "f").write_text("# comment\n--d_modle=8\n")
    with pytest.raises(UserError, match="f, line 2: .* did you mean --d_model"):
        config(f"--flagfile={tmp_path}/f")


@pytest.mark.parametrize(
    "flag, said",
    [
        ("--dropout=1", "less than 1"),
        ("--dropout=nan", "finite"),
        ("--d_model=wide", "d_model"),
        ("--train_steps=1e5", "whole number"),
        ("--num_heads=7", "does not divide"),
        ("--batching=sorted", "one of bucket, pack"),
        ("--attention=local", "--window"),
        ("--flagfile=nowhere", "quickstart"),
        ("corpus.tsv", "belongs to no option"),
    ],
)
def test_a_bad_flag_gets_one_line(cli, flag, said):
    status, out, err = cli("train", "--dataset=builtin", flag)
    assert (status, out, err.count("\n")) == (2, "", 1) and said in err


def test_the_help_of_train_starts_with_ten_flags_and_has_every_setting_once(cli):
    sections = [
        re.findall(r"^  --(?:\[no\])?(\w+)", each, re.M)
        for each in cli("train", "--help").out.split("\n\n")[2:]
    ]
    assert len(sections[0]) == 10 and {"flagfile", "train_data", "model_dir"} < set(sections[0])
    assert max(map(len, sections)) < 25
    assert sorted(sum(sections, [])) == sorted([*RunConfig().values(), "flagfile", "plugin"])
