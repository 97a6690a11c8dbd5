import errno
import os
import shutil
import signal

import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader

from t2t_keras.corpus.datasets.builtin import generate
from t2t_keras.storage import checkpoints as checkpoints_module
from t2t_keras.storage.runs import RunFolder
from t2t_keras.training import final_model, loop
from t2t_keras.training.step import StepResult, TrainStep
from t2t_keras.training.validation import Validation
from tests import tiny

FLAGS = (
    *("--train_steps=40", "--dropout=0.2", "--token_dropout=0.1", "--schedule=linear"),
    *("--checkpoint_steps=8", "--eval_steps=16", "--average_checkpoints=3"),
)
DEV_BLEU = {16: 20.0, 32: 10.0, 40: 15.0}


@pytest.fixture(scope="module", autouse=True)
def scripted_scores():
    """Decoding is tested elsewhere, and its graphs would take most of the time here."""

    def validator(self):
        return lambda weights: Validation(
            2.0, DEV_BLEU.get(self.state.step, 1.0), [("a", "b", "c")]
        )

    def test(run, trained):
        return final_model.Result(
            run.info.settings.model_dir, "", trained.info.step, 1, 1, 1, "", None
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop.Loop, "_validator", property(validator))
        patch.setattr(final_model, "_test", test)
        patch.setattr(final_model, "can_export", lambda: False)
        yield


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, scripted_scores):
    from t2t_keras.cli.main import run

    folder = tmp_path_factory.mktemp("unbroken")
    assert run(tiny.train_command(folder, "run", *FLAGS)) == 0
    return folder / "run"


@pytest.fixture
def train(cli, tmp_path):
    return lambda *flags: cli(*tiny.train_command(tmp_path, "run", *FLAGS, *flags))


@pytest.fixture
def copied(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "run")


@pytest.fixture
def counting(monkeypatch):
    """A step adds 1 to one weight, which spares a test of the bookkeeping its compiles."""

    def step(self, *arguments):
        self.weights["target_embedding"].assign(self.weights["target_embedding"] + 1)
        return StepResult(1, 1, 1, 1, 1)

    monkeypatch.setattr(TrainStep, "__call__", step)


def before_step(monkeypatch, number, action):
    """Once, before update `number` from 0."""
    update, waiting = TrainStep.__call__, [action]

    def call(self, batch, step, decay):
        if step == number and waiting:
            waiting.pop()(self)
        return update(self, batch, step, decay)

    monkeypatch.setattr(TrainStep, "__call__", call)


def tensorboard_steps(run):
    steps = {}
    for path in sorted((run / "tensorboard").iterdir()):
        for event in EventFileLoader(str(path)).Load():
            for value in event.summary.value:
                steps.setdefault(value.tag, []).append(event.step)
    return steps


def assert_same_run(run, unbroken):
    ours, theirs = (RunFolder(path).checkpoints.newest() for path in (run, unbroken))
    np.testing.assert_equal(ours[:3], theirs[:3])
    for key in ("place", "pairs_seen", "best_bleu", "best_step", "validations_since_best"):
        assert ours.state[key] == theirs.state[key]
    np.testing.assert_equal(tiny.load(run).weights, tiny.load(unbroken).weights)
    for key in ("loss", "learning_rate", "dev_bleu", "test_bleu"):
        assert tiny.metrics(run, key) == tiny.metrics(unbroken, key)
    assert tensorboard_steps(run) == tensorboard_steps(unbroken)


def test_tensorboard_shows_each_figure_at_each_step(unbroken):
    steps = tensorboard_steps(unbroken)
    for tag in ("loss", "perplexity", "learning_rate", "gradient_norm", "tokens_per_second"):
        assert steps[tag] == list(range(1, 41))
    assert steps["dev_bleu"] == steps["samples"] == [16, 32, 40]


def test_the_final_model_is_the_mean_of_the_last_checkpoints(unbroken):
    paths = [RunFolder(unbroken).checkpoints.path(step) / "weights.npz" for step in (24, 32, 40)]
    for name, array in tiny.load(unbroken).weights.items():
        mean = np.mean([np.load(path)[name] for path in paths], 0)
        np.testing.assert_allclose(array, mean, atol=1e-6)


@pytest.mark.slow
def test_a_signal_saves_and_the_run_ends_bit_for_bit_the_same(
    train, tmp_path, unbroken, monkeypatch
):
    before_step(monkeypatch, 10, lambda _: os.kill(os.getpid(), signal.SIGTERM))
    first, last = train(), train()
    assert (first.status, last.status) == (143, 0) and "saved at step 11" in first.err
    assert_same_run(tmp_path / "run", unbroken)


def test_ctrl_c_saves_too(train, counting, monkeypatch):
    before_step(monkeypatch, 20, lambda _: os.kill(os.getpid(), signal.SIGINT))
    outcome = train()
    assert outcome.status == 130 and "saved at step 21" in outcome.err


def test_a_full_disk_keeps_the_last_checkpoint(train, cli, tmp_path, counting, monkeypatch):
    assert cli(*tiny.train_command(tmp_path, "whole", *FLAGS)).status == 0
    write = checkpoints_module.write_arrays

    def fill_disk(path, arrays):
        write(path, arrays)
        if "step-0000024" in str(path):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints_module, "write_arrays", fill_disk)
        outcome = train()
    assert outcome.status == 2
    assert "at step 24 (No space left on device)" in outcome.err and "16 is kept" in outcome.err
    assert train().status == 0
    assert_same_run(tmp_path / "run", tmp_path / "whole")


@pytest.mark.parametrize("file", ["weights.npz", "optimizer.npz", "state.json"])
def test_damage_to_any_file_passes_a_checkpoint_over(copied, file):
    checkpoints = RunFolder(copied).checkpoints
    path = checkpoints.path(40) / file
    path.write_bytes(path.read_bytes()[:-40])
    assert checkpoints.newest().step == 32


def test_a_run_goes_on_from_before_a_damaged_checkpoint(train, copied, unbroken):
    path = RunFolder(copied).checkpoints.path(40) / "weights.npz"
    content = bytearray(path.read_bytes())
    content[1000] ^= 1
    path.write_bytes(content)
    shutil.rmtree(copied / "final")
    outcome = train()
    assert f"warning: {path} is damaged" in outcome.err and "Resuming at step 32" in outcome.err
    assert_same_run(copied, unbroken)


def test_a_loss_that_is_not_finite_stops_the_run(train, tmp_path, monkeypatch):
    def spoil(step):
        step.weights["encoder/0/feed_forward/outer/bias"].assign([np.nan] * 16)

    before_step(monkeypatch, 15, spoil)
    outcome = train()
    assert outcome.status == 2 and "loss is not finite at step 16" in outcome.err
    assert RunFolder(tmp_path / "run").checkpoints.steps() == [8]


def test_running_out_of_memory_names_the_flag(train, monkeypatch):
    def exhaust(step):
        raise tf.errors.InternalError(None, None, "CUBIN: CUDA_ERROR_OUT_OF_MEMORY")

    before_step(monkeypatch, 0, exhaust)
    outcome = train()
    assert outcome.status == 2 and "lower --micro_batch_tokens" in outcome.err


def test_patience_stops_early_and_keeps_the_best(train, tmp_path, counting):
    outcome = train("--eval_steps=4", "--patience=4", "--average_checkpoints=1")
    assert "Reached --patience=4 at step 32" in outcome.err
    best = np.load(RunFolder(tmp_path / "run").checkpoints.path(16) / "weights.npz")
    np.testing.assert_equal(tiny.load(tmp_path / "run").weights, dict(best))


def test_a_second_trainer_is_refused(train, copied):
    with RunFolder(copied).locked():
        outcome = train("--train_steps=50")
    assert outcome.status == 2 and "Another process is training" in outcome.err


def test_a_finished_run_stays_as_it_is(train, copied, unbroken):
    outcome = train()
    assert outcome.status == 0 and "has reached --train_steps=40" in outcome.err
    assert_same_run(copied, unbroken)


def test_another_shape_or_corpus_is_refused_by_name(train, copied, tmp_path):
    before = (copied / "config.json").read_bytes()
    assert "--d_ff was 16 and is 32" in train("--d_ff=32").err
    tiny.write_corpus(tmp_path, generate()[:300])
    outcome = train()
    assert outcome.status == 2 and "training pairs were 192" in outcome.err
    assert (copied / "config.json").read_bytes() == before


@pytest.mark.slow
def test_init_from_starts_at_the_weights_of_a_run_on_new_data(train, tmp_path, unbroken):
    tiny.write_corpus(tmp_path, generate()[200:400])
    flags = ("--train_steps=1", "--learning_rate=0", "--d_model=32")
    assert train(f"--init_from={unbroken}", *flags).status == 0
    start, tuned = tiny.load(unbroken), tiny.load(tmp_path / "run")
    np.testing.assert_equal(tuned.weights, start.weights)
    assert tuned.vocabularies.source.model == start.vocabularies.source.model
