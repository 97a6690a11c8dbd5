"""`train(config, callbacks=...)`, and the other ways to watch and steer a run."""

import csv
import math
from pathlib import Path

import keras
import numpy as np
import pytest
from keras import callbacks
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata

import t2t_keras
from t2t_keras.base.errors import UserError
from t2t_keras.cli.flags import parse
from t2t_keras.cli.train import FLAGS, make_config
from t2t_keras.config.run import RunConfig
from t2t_keras.storage.runs import RunFolder
from t2t_keras.training import loop
from t2t_keras.training.callbacks import check_callbacks
from t2t_keras.training.step import StepResult, TrainStep
from t2t_keras.training.validation import Validation
from tests import tiny

SCORES = {2: 10.0, 4: 30.0, 6: 20.0, 8: 25.0}  # By step.


@pytest.fixture
def train(no_arithmetic, monkeypatch, tmp_path):
    """A run in runs/a that validates every two steps."""

    def validator(self, weights):
        return Validation(math.e, SCORES.get(self.state.step, 5.0), [])

    monkeypatch.setattr(loop.Loop, "_validator", validator)
    flags = [*tiny.RUN_FLAGS, f"--train_data={tiny.write_corpus(tmp_path)}", "--model_dir=runs/a"]
    flags += ["--train_steps=20", "--eval_steps=2", "--noexport"]
    return lambda own, *more: t2t_keras.train(make_config(parse([*flags, *more], FLAGS)), own)


class Recorder(callbacks.Callback):
    def __init__(self):
        self.calls = []

    def on_train_begin(self, logs=None):
        self.start = self.model.target_embedding.table.numpy()

    def on_epoch_begin(self, epoch, logs=None):
        self.calls.append(f"epoch {epoch}")

    def on_batch_end(self, batch, logs=None):
        self.calls.append(batch)

    def on_test_end(self, logs=None):
        self.calls.append(logs["bleu"])

    def on_train_end(self, logs=None):
        self.calls.append("end")


@pytest.mark.slow
def test_early_stopping_ends_the_run_and_its_best_weights_are_the_final_model(train):
    stopping = callbacks.EarlyStopping("val_bleu", patience=2, restore_best_weights=True)
    recorder, saving = Recorder(), callbacks.ModelCheckpoint("best.keras", "val_bleu", 0, True)
    own = [stopping, recorder, saving, callbacks.CSVLogger("log.csv")]
    assert train(own, "--checkpoint_steps=2", "--average_checkpoints=3").step == 8
    assert recorder.calls[:8] == ["epoch 0", 0, 1, 10.0, "epoch 1", 0, 1, 30.0]
    assert recorder.calls[-2:] == [25.0, "end"]
    best = recorder.start + 4  # Each step adds 1.
    np.testing.assert_allclose(tiny.load("runs/a").weights["target_embedding"], best, atol=1e-5)
    saved = keras.saving.load_model("best.keras")
    np.testing.assert_allclose(saved.target_embedding.table, best, atol=1e-5)
    rows = list(csv.DictReader(Path("log.csv").read_text().splitlines()))
    assert [(row["epoch"], row["loss"], row["val_loss"], row["val_bleu"]) for row in rows] == [
        (str(epoch), "1.0", "1.0", str(score)) for epoch, score in enumerate(SCORES.values())
    ]


@pytest.mark.slow
def test_a_stop_within_an_epoch_is_validated_and_saved_and_the_run_can_go_on(train):
    def stop(batch, logs):
        stopper.model.stop_training = True

    stopper, recorder = callbacks.LambdaCallback(on_train_batch_end=stop), Recorder()
    assert train([stopper]).step == 1
    assert train([recorder], "--train_steps=2").step == 2
    assert recorder.calls == ["epoch 1", 0, 10.0, "end"]


@pytest.mark.slow
def test_terminate_on_nan_ends_the_run_with_no_model_and_no_error(train, monkeypatch):
    monkeypatch.setattr(TrainStep, "__call__", lambda *_: StepResult(math.nan, 1, 1, 1, 1))
    recorder = Recorder()
    assert train([callbacks.TerminateOnNaN(), recorder]) is None
    assert recorder.calls == ["epoch 0", 0, "end"] and not RunFolder("runs/a").final_folders()


@pytest.mark.slow
def test_a_callback_that_sets_the_rate_is_not_ignored(train):
    def set_rate(epoch, logs):
        setter.model.optimizer.learning_rate = 0.5

    setter = callbacks.LambdaCallback(on_epoch_end=set_rate)
    with pytest.raises(UserError, match="sets the optimiser's learning rate"):
        train([setter])


@pytest.mark.parametrize(
    "callback, message",
    [
        (callbacks.ReduceLROnPlateau(), "set the rate with --learning_rate"),
        (callbacks.LearningRateScheduler(abs), "set the rate with --learning_rate"),
        (callbacks.BackupAndRestore("folder"), "the same call resumes"),
        (callbacks.EarlyStopping("val_accuracy"), "val_accuracy, which train does not log"),
        (callbacks.LambdaCallback(on_test_batch_end=lambda *_: 0), "use on_test_end"),
        (callbacks.EarlyStopping, "give instances"),
    ],
)
def test_a_callback_that_cannot_work_is_refused(callback, message):
    with pytest.raises(UserError, match=message):
        check_callbacks([callback], RunConfig())


@pytest.mark.slow
def test_more_checkpoints_are_kept_than_averaged_and_tensorboard_gets_the_settings(train):
    recorder = Recorder()
    flags = "--checkpoint_steps=3", "--keep_checkpoints=4", "--average_checkpoints=2"
    train([recorder], *flags, "--train_steps=18", "--checkpoint_minutes=99")
    folder = RunFolder("runs/a")
    assert folder.checkpoints.steps() == [4, 6, 9, 12, 15, 18]  # The best, and one to fall back on.
    final = tiny.load("runs/a").weights["target_embedding"]
    np.testing.assert_allclose(final, recorder.start + (15 + 18) / 2, atol=1e-4)

    events = EventAccumulator(str(folder.events)).Reload()
    content = events.PluginTagToContent(metadata.PLUGIN_NAME)[metadata.SESSION_START_INFO_TAG]
    shown = metadata.parse_session_start_info_plugin_data(content).hparams
    assert (shown["d_model"].number_value, shown["optimizer"].string_value) == (16, "adam")
    assert shown["tie_embeddings"].bool_value and "save_to" not in shown
    assert "dev_bleu" in events.PluginTagToContent("scalars")


@pytest.mark.slow
def test_a_new_metric_is_not_held_against_the_best_score_of_the_old_one(train):
    train([], "--train_steps=6", "--patience=2")
    train([], "--train_steps=20", "--patience=2", "--metric=chrf")
    state = RunFolder("runs/a").checkpoints.newest().state
    assert (state["best_step"], state["step"]) == (8, 12)
    assert tiny.metrics(Path("runs/a"), "dev_chrf")[0] == (8, 25.0)
