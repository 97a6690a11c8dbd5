import pytest

from t2t_keras.cli import flags, train
from t2t_keras.export.card import write_card
from t2t_keras.storage.exports import new_version
from t2t_keras.storage.runs import RunFolder
from t2t_keras.training import final_model, loop
from t2t_keras.training.setup import prepare
from t2t_keras.training.step import StepResult, TrainStep
from t2t_keras.training.validation import Validation
from tests import tiny


@pytest.fixture
def no_arithmetic(monkeypatch, tmp_path):
    """Runs in `tmp_path` keep their books and compile nothing. A step adds 1 to one weight."""

    def step(self, *arguments):
        self.weights["target_embedding"].assign(self.weights["target_embedding"] + 1)
        return StepResult(1, 1, 1, 1, 1)

    def test(run, trained):
        return final_model.Result(
            run.info.settings.model_dir, "", trained.info.step, 1, 1, 1, "", None
        )

    def export(trained, export_dir):
        with new_version(export_dir) as (folder, version):
            (folder / "saved_model.pb").write_text(str(trained.info.step))
            write_card(folder, trained)
        return version

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(TrainStep, "__call__", step)
    monkeypatch.setattr(loop.Loop, "_validator", lambda *_: Validation(2.0, 1.0, []))
    monkeypatch.setattr(final_model, "_test", test)
    monkeypatch.setattr(final_model, "export_saved_model", export)


@pytest.fixture
def begin(no_arithmetic, cli, tmp_path):
    """The whole command of a run of two steps in runs/a."""
    words = [*tiny.RUN_FLAGS, f"--train_data={tiny.write_corpus(tmp_path)}", "--train_steps=2"]
    return lambda *more: cli("train", *words, "--model_dir=runs/a", *more)


@pytest.fixture
def prepared(tmp_path, monkeypatch):
    """What a run with these flags trains on."""
    monkeypatch.chdir(tmp_path)
    tiny.write_corpus(tmp_path)

    def call(*more, data=("train.en,train.de",)):
        words = [*tiny.RUN_FLAGS, "--model_dir=runs/a", *(f"--train_data={x}" for x in data), *more]
        config = train.make_config(flags.parse(words, train.FLAGS))
        return prepare(config, RunFolder(config.model_dir))

    return call
