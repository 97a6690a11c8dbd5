"""What a run remembers when its settings, its folder or the reading of its data change."""

import json
import shutil
from pathlib import Path

import pytest

from t2t_keras import ModelConfig, UserError, train
from t2t_keras.config.run import RunConfig
from t2t_keras.config.training import TrainingConfig
from t2t_keras.storage.changes import Change, changes_on_resuming
from t2t_keras.storage.runs import RunFolder
from tests import tiny


def versions(export_dir):
    return sorted(path.name for path in Path(export_dir).glob("[0-9]*"))


def test_each_change_is_told_and_kept_with_its_step(begin, cli):
    assert "changes" not in begin().err
    err = begin("--train_steps=4", "--learning_rate=0.02", "--seed=7", "--log_steps=2").err
    assert "After step 2: --learning_rate was 0.01 and is 0.02" in err
    assert "--seed was 1 and is 7" in err and "--log_steps" not in err
    err = cli("train", "--model_dir=runs/a", "--train_steps=6", "--batch_tokens=200").err
    assert "--batch_tokens was 300 and is 200" in err and "--seed" not in err
    card = Path("saved_models/a/3/MODEL_CARD.md").read_text().replace("\\", "")
    assert "--learning_rate=0.01" in card and "--learning_rate=0.02" not in card
    assert "After step 2: --learning_rate was 0.01 and is 0.02" in card
    assert "After step 4: --batch_tokens was 300 and is 200" in card
    assert "After step 2: --seed was 1 and is 7" in cli("compare", "runs/a").out


def test_python_resumes_a_run_as_the_command_does(begin, cli):
    begin("--seed=7", "--dropout=0.3", "--protect", "--batch_sentences=8")
    shutil.copytree("runs/a", "runs/b")
    words = ["--train_steps=4", "--seed=1", "--batch_tokens=200"]
    assert cli("train", "--model_dir=runs/a", *words).status == 0
    training = TrainingConfig(train_steps=4, batch_tokens=200)
    assert train(RunConfig(model_dir="runs/b", training=training, given=("seed",))).step == 4
    typed, called = (RunFolder(f"runs/{name}").info() for name in "ab")
    places = {"model_dir": "runs/b", "export_dir": "saved_models/b"}
    assert called.settings.values() == typed.settings.values() | places
    assert called.changes == typed.changes
    kept = called.settings
    assert (kept.training.seed, kept.training.batch_sentences, kept.model.dropout) == (1, None, 0.3)

    assert train(RunConfig(model_dir="runs/b")).export == "saved_models/b/1"
    with pytest.raises(UserError, match="--d_ff was 16 and is 32"):
        train(RunConfig(model_dir="runs/b", model=ModelConfig(d_ff=32)))
    with pytest.raises(UserError, match="nothing to train on"):
        train(RunConfig(model_dir="runs/none"))


def test_a_flag_may_lean_on_a_stored_one(begin, cli):
    begin()
    assert cli("train", "--model_dir=runs/a", "--warmup_steps=0").status == 0


def test_compare_shows_training_with_masks(begin, cli):
    begin()
    begin("--model_dir=runs/b", "--protect")
    assert "train_with_masks=True" in cli("compare", "runs/a", "runs/b").out.replace("\\", "")


def test_a_run_that_stored_protect_goes_on_with_masks(begin):
    begin("--protect")
    path = Path("runs/a/config.json")
    path.write_text(path.read_text().replace('"train_with_masks"', '"protect"'))
    assert "keeps training with --protect" in begin("--train_steps=3").err
    assert RunFolder("runs/a").info().settings.data.train_with_masks


def test_a_run_that_ended_when_sentences_were_not_split_is_not_exported_again(begin):
    begin()
    path = Path("runs/a/final/1/result.json")
    ending = json.loads(path.read_text())
    del ending["asked"]["blend"]
    ending["asked"]["decoding"]["split_sentences"] = False
    path.write_text(json.dumps(ending))
    assert begin().status == 0 and versions("saved_models/a") == ["1"]
    assert begin("--split_sentences").status == 0 and versions("saved_models/a") == ["1", "2"]


def test_a_change_that_no_saved_step_saw_is_forgotten():
    first, second = (Change(step=s, flag="seed", old=s, new=s + 1) for s in (2, 3))
    old, new = (RunConfig(training=TrainingConfig(seed=seed)) for seed in (4, 3))
    assert changes_on_resuming([first, second], old, new, step=3) == ([first], [])


@pytest.mark.parametrize("carry", [shutil.copytree, shutil.move])
def test_the_default_export_folder_follows_the_run(begin, cli, carry):
    begin()
    carry("runs/a", "runs/b")
    assert cli("train", "--model_dir=runs/b").status == 0
    assert versions("saved_models/a") == versions("saved_models/b") == ["1"]


@pytest.mark.slow
def test_a_copy_of_the_same_name_exports_apart_from_its_original(begin, cli):
    begin()
    shutil.copytree("runs/a", "backup/a")
    assert cli("train", "--model_dir=backup/a").status == 0
    assert begin("--model_dir=backup/a", "--train_steps=3").status == 0
    assert versions("saved_models/a") == ["1"] and versions("saved_models/backup/a") == ["1", "2"]


@pytest.mark.slow
def test_chosen_places_stay_with_a_moved_run_and_not_with_a_copy(begin, cli):
    begin("--export_dir=served", "--save_to=store")
    saved = Path("store/saved.json").read_bytes()
    shutil.copytree("runs/a", "runs/copy")
    assert "is a copy" in cli("train", "--model_dir=runs/copy").err
    assert versions("served") == versions("saved_models/copy") == ["1"]
    assert Path("store/saved.json").read_bytes() == saved
    shutil.move("runs/a", "runs/moved")
    cli("train", "--model_dir=runs/moved", "--train_steps=3")
    assert versions("served") == versions("store/export") == ["1", "2"]


def write_catalogue(path, pairs):
    entries = (f'msgid "{source}"\nmsgstr "{target}"\n' for source, target in pairs)
    Path(path).write_text("\n".join(entries), encoding="utf-8")


def test_a_run_of_the_first_reading_resumes_with_a_notice_and_only_once(begin, cli):
    command = ["train", *tiny.RUN_FLAGS, "--train_data=de.po", "--model_dir=run", "--train_steps=2"]
    write_catalogue("de.po", tiny.pairs(200))
    assert cli(*command).status == 0
    config = json.loads(Path("run/config.json").read_text())
    del config["corpus"]["reading_version"]
    config["corpus"] |= {"train_digest": "of other pairs", "pairs": 190}
    Path("run/config.json").write_text(json.dumps(config))

    assert "holds another run" in cli(*command, "--drop_copies").err
    shutil.copy("de.po", "other.po")
    assert "holds another run" in cli("train", "--model_dir=run", "--train_data=other.po").err
    outcome = cli(*command, "--train_steps=3")
    assert outcome.status == 0 and "plural forms" in outcome.err
    assert "pairs were 190 and are 192" in outcome.err
    assert "reads de.po differently" in RunFolder("run").trained_model().info.history.changes[-1]
    write_catalogue("de.po", tiny.pairs(300))
    assert "holds another run" in cli(*command).err


@pytest.mark.slow
def test_another_optimiser_is_taken_and_starts_anew(begin):
    assert "no momentum" not in begin().err + begin("--train_steps=3").err
    told = begin("--train_steps=4", "--optimizer=lion").err
    assert "After step 3: --optimizer was adam and is lion" in told and "no momentum" in told
    stored = RunFolder("runs/a").checkpoints.newest().optimizer
    assert {name.partition("/")[0] for name in stored} == {"lion", "loss_scale"}
