"""One small run, and what users then do with it."""

import json
import os
import shutil
from pathlib import Path

import pytest

from t2t_keras import Translator
from t2t_keras.corpus.datasets.builtin import generate
from tests import tiny

PAIRS = generate()[300:306]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    tiny.write_corpus(folder, [*generate()[:200], ("Blank.", " "), ("long " * 90, "lang")])
    flags = ("--train_steps=60", "--log_steps=30", "--max_length=64", "--vocab_size=9000")
    flags += ("--batching=bucket", "--vocabulary=separate", "--dropout=0")
    flags += (f"--test_data={tiny.write_corpus(folder, PAIRS, 'test')}",)
    out, err = tiny.finish(tiny.start(tiny.train_command(folder, "run", *flags), hidden=()))
    (folder / "out").write_text(out)
    (folder / "err").write_text(err)
    return folder


@pytest.fixture(scope="module")
def translations(folder):
    return Translator.load(folder / "run").translate(pair.source for pair in PAIRS)


def refusal(outcome):
    assert (outcome.status, outcome.out) == (2, "") and "Traceback" not in outcome.err
    return outcome.err.splitlines()[-1]


def test_a_run_ends_with_its_score_its_export_and_the_next_command(folder):
    out = (folder / "out").read_text()
    assert f"Test BLEU {tiny.metrics(folder / 'run', 'test_bleu')[0][1]:.2f}" in out
    assert ", after training on " in out  # The corpus's name is not that of the test set.
    assert f"t2t-keras translate --model_dir={folder}/exports/run/1" in out


def test_the_log_has_our_plain_lines_and_nothing_of_tensorflow(folder):
    err = (folder / "err").read_text()
    assert "vocabulary shrinks" in err and "blank" in err
    assert "Dropped 1 pairs with a side longer than --max_length=64" in err
    assert "step 30  loss" in err and "tokens/s" in err and "left" in err
    assert not any(noise in err for noise in ("\r", "oneDNN", "cuda", ".cc", "WARNING"))


def test_the_loss_falls_and_each_kind_of_row_is_written(folder):
    (_, first), (_, last) = tiny.metrics(folder / "run", "loss")
    assert last < first - 0.5
    for key in ("dev_perplexity", "dev_bleu", "test_bleu", "test_loss"):
        assert [step for step, _ in tiny.metrics(folder / "run", key)] == [60]


def test_translate_gives_a_line_for_each_line_and_the_export_agrees(folder, translations, cli):
    first, second = (pair.source for pair in PAIRS[:2])
    text = f"{first}\r\n\r\na\x85b\u2028c\rd\x0ce\n{second}"
    (folder / "in").write_bytes(text.encode("utf-16"))
    status, out, _ = cli("translate", f"--model_dir={folder}/exports/run", f"--input={folder}/in")
    one, blank, other, two, end = out.split("\n")
    assert (status, one, blank, two, end) == (0, translations[0], "", translations[1], "") and other


def test_a_moved_run_writes_n_best_lists(folder, translations, tmp_path, cli):
    moved = shutil.copytree(folder / "run", tmp_path / "moved")
    files = f"--input={folder}/test.en", f"--output={tmp_path}/out"
    assert cli("translate", f"--model_dir={moved}", "--n_best=2", *files).status == 0
    lists = map(json.loads, (tmp_path / "out").read_text(encoding="utf-8").splitlines())
    assert [best[0]["translation"] for best in lists] == translations


def test_evaluate_gives_the_score_of_the_run_in_both_forms(folder, translations, cli):
    (folder / "hypotheses").write_text("\n".join(translations), encoding="utf-8")
    files = f"--hypotheses={folder}/hypotheses", f"--references={folder}/test.de"
    model = f"--model_dir={folder}/run", f"--test_data={folder}/test.en,{folder}/test.de"
    for flags in (files, model):
        scores = json.loads(cli("evaluate", "--json", *flags).out)
        assert scores["chrf"] == tiny.metrics(folder / "run", "test_chrf")[0][1]
        assert scores["bleu"] == tiny.metrics(folder / "run", "test_bleu")[0][1]
        assert "nrefs:1" in scores["signature"]
    assert scores["perplexity"] > 1


def test_unequal_files_are_named_with_their_counts(folder, cli, tmp_path):
    short, long = folder / "test.en", folder / "train.de"
    for command in (
        ["evaluate", f"--hypotheses={short}", f"--references={long}"],
        ["train", f"--train_data={short},{long}", f"--model_dir={tmp_path}"],
        tiny.train_command(tmp_path, "run", f"--dev_data={short},{long}"),
    ):
        said = refusal(cli(*command))
        assert all(str(part) in said for part in (short, long, " 6 ", " 202"))


def test_no_pair_left_names_the_flag(cli, tmp_path):
    said = refusal(cli(*tiny.train_command(tmp_path, "run", "--max_length=4")))
    assert "--max_length=4: raise it" in said


def test_invalid_utf8_is_named_by_file_and_line(folder, cli, tmp_path):
    (tmp_path / "in").write_bytes("Größe\n".encode() * 2 + b"a \xff b\n")
    said = refusal(cli("translate", f"--model_dir={folder}/run", f"--input={tmp_path}/in"))
    assert f"{tmp_path}/in" in said and "line 3" in said


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_output_never_overwrites_input(folder, cli, tmp_path, link):
    source = output = Path(shutil.copy(folder / "test.en", tmp_path))
    if link:
        link(source, output := tmp_path / "link")
    flags = f"--model_dir={folder}/run", f"--input={source}", f"--output={output}"
    assert "is also an input" in refusal(cli("translate", *flags))
    assert source.read_bytes() == (folder / "test.en").read_bytes()


def test_a_folder_without_a_checkpoint_is_never_used(folder, cli, tmp_path):
    begun = tmp_path / "begun"
    shutil.copytree(folder / "run", begun, ignore=shutil.ignore_patterns("checkpoints", "final"))
    commands = (
        ["export", f"--export_dir={tmp_path}/out"],
        ["translate", f"--input={folder}/test.en"],
    )
    for model_dir in (begun, tmp_path):
        for command in commands:
            assert "no checkpoint" in refusal(cli(*command, f"--model_dir={model_dir}"))
    assert not (tmp_path / "out").exists()


def test_an_export_is_not_trained_into(folder, cli, tmp_path):
    command = tiny.train_command(tmp_path, "run", f"--model_dir={folder}/exports/run")
    assert "--init_from" in refusal(cli(*command))
