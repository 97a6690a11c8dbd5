"""Runs with --init_from."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from t2t_keras import Translator
from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.config.training import HardwareConfig
from t2t_keras.corpus.texts import prepare_texts
from t2t_keras.engines.choice import engine_name
from t2t_keras.storage.runs import RunFolder
from t2t_keras.training import loop
from t2t_keras.training.fine_tuning import SHARES, _trial, least_good_share
from t2t_keras.training.hardware import resolve_precision
from t2t_keras.training.state import Baseline
from t2t_keras.training.validation import Validation
from tests import tiny
from tests.pretrained.translators import make_t5

LANGUAGES = "--source_lang=en", "--target_lang=de"


@pytest.fixture
def tune(begin, cli, monkeypatch):
    """Tunes runs/a, which has settings of its own, into runs/b. Each validation is worse."""
    assert begin(*LANGUAGES, "--max_length=77", "--beam_size=3", "--alpha=0.9").status == 0
    scores = iter(range(50, 0, -1))

    def validator(*_):
        return Validation(2.0, next(scores), [])

    monkeypatch.setattr(loop.Loop, "_validator", validator)
    monkeypatch.setattr(
        loop, "baseline", lambda run, _, dev: Baseline(dev, {"bleu": 3, "chrf": 4}, _trial(run))
    )
    flags = ["--flagfile=finetune_full", "--model_dir=runs/b", "--train_steps=8", "--blend=1"]
    flags += ["--train_epochs=", "--train_data=train.en,train.de"]

    def call(*more):
        has_parent = any(flag.startswith("--init_from") for flag in more)
        return cli("train", *flags, *["--init_from=runs/a"] * (not has_parent), *more)

    return call


def settings(run="runs/b"):
    return RunFolder(run).info().settings


def test_the_parents_settings_stay_unless_given_even_at_their_default(tune):
    assert tune("--beam_size=4").status == 0
    data, decoding = settings().data, settings().decoding
    assert (data.source_lang, data.target_lang, data.max_length) == ("en", "de", 77)
    assert (decoding.beam_size, decoding.alpha) == (4, 0.9)


@pytest.mark.slow
def test_a_run_resumes_with_what_it_inherited_after_its_parent_is_gone(tune):
    assert tune().status == 0
    before = settings()
    shutil.rmtree("runs/a")
    assert tune("--train_steps=9").status == 0
    assert (settings().data, settings().decoding) == (before.data, before.decoding)


def test_the_best_of_four_validations_is_kept_and_a_loss_is_said_each_time(tune):
    for outcome in (tune(), tune()):
        assert (
            "1.00 BLEU worse than its base model on the dev set: keep using runs/a" in outcome.err
        )
        assert "BLEU      3.00    1.00   -2.00" in outcome.out
    assert [step for step, _ in tiny.metrics(Path("runs/b"), "dev_bleu")] == [0, 2, 4, 6, 8]
    parent, tuned = (tiny.load(f"runs/{n}").weights["target_embedding"] for n in "ab")
    np.testing.assert_allclose(tuned, parent + 2, atol=1e-5)


@pytest.mark.slow
def test_the_final_model_is_the_weighted_mean_also_once_the_base_model_is_gone(tune, monkeypatch):
    monkeypatch.setattr("t2t_keras.training.fine_tuning.Trial.score", lambda *_: (60.0, {}))
    base = tiny.load("runs/a").weights["target_embedding"]
    assert tune("--freeze=").status == 0
    shutil.rmtree("runs/a")
    assert "25% fine-tuned weights and 75% base model" in tune("--freeze=", "--blend=0.25").err
    blend = tiny.load("runs/b")
    np.testing.assert_allclose(blend.weights["target_embedding"], base + 0.25 * 2, atol=1e-5)
    assert engine_name(blend) == "ctranslate2"


@pytest.mark.parametrize(
    ("losses", "leeway", "share"),
    [
        ([1.065, 0.941, 0.915, 0.899, 0.891, 0.891, 0.909], 1, 0.5),
        ([1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6], 1, 0.3),  # Fine-tuning only did harm.
        ([8.0, 6.0, 5.0, 4.0, 3.2, 2.3, 2.0], 3, 1.0),  # It taught a new language.
    ],
)
def test_the_share_is_the_least_that_keeps_the_gain(losses, leeway, share):
    assert least_good_share(dict(zip((0, *SHARES), losses, strict=True)), leeway) == share


def test_fine_tuning_holds_out_whole_files(tmp_path):
    pairs = list(dict(tiny.pairs(900)).items())[:400]
    files = [[*pairs[start : start + 9], ("Yes", "Ja")] for start in range(0, len(pairs), 9)]
    for number, own in enumerate(files):
        rows = "".join(f"{source}\t{target}\n" for source, target in [("en", "de"), *own])
        (tmp_path / f"{number}.tsv").write_text(rows, encoding="utf-8")
    texts = prepare_texts(DataConfig(train_data=str(tmp_path)), 1, by_file=True)
    assert not texts.is_dev_like_training and ("Yes", "Ja") not in texts.dev + texts.test
    for split in (set(texts.dev), set(texts.test)):
        touched = [set(own[:-1]) for own in files if split & set(own)]
        assert split == set().union(*touched) and split.isdisjoint(texts.train())


def test_a_bilingual_file_is_turned_to_the_parents_direction(tune, cli):
    rows = [("de", "en"), *(pair[::-1] for pair in tiny.pairs(200))]
    Path("turned.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in rows), encoding="utf-8")
    assert tune().status == 0
    flags = ["--flagfile=finetune", "--init_from=runs/a", "--train_data=turned.tsv", "--blend=1"]
    assert cli("train", *flags, "--model_dir=runs/c").status == 0
    assert len({RunFolder(f"runs/{name}").info().corpus.train_digest for name in "bc"}) == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (
            ["--dev_data=train.de,train.en"],
            "go from de to en by their names, but the direction is en",
        ),
        (["--model_dir=runs/a"], "this run's own folder"),
        (["--init_from=saved_models/a", "--model_dir=other/a"], "where it replaces its base model"),
    ],
)
def test_what_would_spoil_the_parent_or_teach_it_backwards_is_refused(
    tune, monkeypatch, flags, message
):
    parent = tiny.load("runs/a")
    monkeypatch.setattr("t2t_keras.training.parent.open_model", lambda *_: parent)
    before = sorted(Path("runs/a").rglob("*.*"))
    outcome = tune(*flags)
    assert outcome.status == 2 and message in outcome.err.splitlines()[-1]
    assert sorted(Path("runs/a").rglob("*.*")) == before


def test_a_parent_whose_checkpoints_were_deleted_is_not_begun_anew(tune):
    shutil.rmtree("runs/a/checkpoints")
    assert tune("--model_dir=runs/a").status == 2
    assert tiny.load("runs/a").info.step == 2


@pytest.mark.slow
def test_a_folder_that_holds_the_child_of_another_parent_is_not_resumed(tune):
    assert tune().status == 0
    shutil.copytree("runs/a", "runs/c")
    assert "--init_from was runs/a and is runs/c" in tune("--init_from=runs/c").err


def test_float16_is_refused_for_a_model_that_overflows_it():
    with pytest.raises(UserError, match="overflow float16"):
        resolve_precision(HardwareConfig(precision="mixed_float16"), overflows_float16=True)


@pytest.mark.slow
def test_a_published_model_is_tuned_in_its_datas_direction_and_exported(cli, tmp_path):
    parent = make_t5(tmp_path / "tiny-t5")
    data = tiny.write_corpus(tmp_path, [(a, b + " {") for a, b in tiny.pairs(200)])
    places = [f"--model_dir={tmp_path}/run", f"--export_dir={tmp_path}/export"]
    flags = ["--flagfile=finetune", f"--init_from={parent}", f"--train_data={data}", *places]
    outcome = cli("train", *flags, "--train_steps=6", "--extra_length=3", "--learning_rate=0.01")
    assert outcome.status == 0, outcome.err
    assert "so the model never writes them: { (180)." in outcome.err
    perplexities = [value for _, value in tiny.metrics(tmp_path / "run", "dev_perplexity")]
    assert perplexities[-1] < perplexities[0]

    card = (tmp_path / "export/1/MODEL_CARD.md").read_text()
    assert "# English to German" in card and "Its base model scores BLEU" in card
    assert "| Published base model | tiny-t5 |\n| Its licence | apache-2.0 |" in card
    served = tf.saved_model.load(tmp_path / "export/1").signatures["serving_default"]
    texts = [source for source, _ in tiny.pairs(3)]
    translations = [text.decode() for text in served(tf.constant(texts))["translation"].numpy()]
    own = Translator.load(tmp_path / "run", engine="tensorflow", protect=False)
    assert translations == own.translate(texts)
    assert cli("compare", tmp_path / "run", f"--output={tmp_path}/report.html").status == 0


PLUGIN = """
import keras, t2t_keras

t2t_keras.register("optimizer", "eager_lion")(keras.optimizers.Lion)

@t2t_keras.register("metric", "brevity")
def brevity(outputs, references):
    return -sum(map(len, outputs)) / len(outputs)
"""


@pytest.mark.slow
def test_a_run_with_lora_and_a_plugins_optimiser_and_metric_needs_none_of_them_later(
    cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for kind in ("optimizer", "metric"):
        monkeypatch.setitem(plugins.PARTS, kind, dict(plugins.PARTS[kind]))
    Path("mine.py").write_text(PLUGIN)
    parent = make_t5(tmp_path / "tiny-t5")
    flags = ["--flagfile=finetune_full", f"--init_from={parent}", "--model_dir=run", "--noexport"]
    flags += [f"--train_data={tiny.write_corpus(tmp_path)}", "--train_steps=4", "--noprotect"]
    flags += ["--plugin=mine.py", "--optimizer=eager_lion", "--metric=brevity", "--lora_rank=2"]
    flags += ["--freeze=embeddings", "--freeze=encoder:1", "--learning_rate=0.05"]
    outcome = cli("train", *flags, "--beam_size=1", "--extra_length=3", "--holdout_pairs=4")
    assert outcome.status == 0, outcome.err
    steps, scores = zip(*tiny.metrics(Path("run"), "dev_brevity")[1:], strict=True)
    assert f"Testing the weights of step {steps[np.argmax(scores)]}." in outcome.err
    score = -np.mean([len(text) for text in RunFolder("run").outputs().outputs])
    assert f"brevity {score:.2f}" in outcome.out
    assert f"{score:.2f} ± " in cli("compare", "run").out

    plugins.PARTS["metric"].clear()
    del plugins.PARTS["optimizer"]["eager_lion"]
    assert "| BLEU |" in cli("compare", "run").out
    assert "| chrF |" in cli("compare", "run", "--metric=chrf").out
    assert cli("compare", "run", "--metric=brevity").status == 2
    assert cli("export", "--model_dir=run", "--format=ctranslate2", "--export_dir=out").status == 0
    assert Translator.load("out", protect=False).translate(["The dog."])[0]
    base, tuned = tiny.load(parent, "en", "de").weights, tiny.load("run").weights
    changes = {name: tuned[name] - base[name] for name in tuned if name.endswith("kernel")}
    ranks = {name: np.linalg.matrix_rank(change, 1e-5) for name, change in changes.items()}
    assert {rank for name, rank in ranks.items() if name.startswith("encoder/0")} == {0}
    assert max(ranks.values()) == 2
