"""`format_N.tar.xz` holds a run and its export as format version N wrote them. Never remake one.

Beside them are the pairs that the run trained on, and what it translated and went on to learn.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_text  # noqa: F401  It registers the tokeniser's ops.

from t2t_keras import Transformer, Translator, UserError
from t2t_keras.storage.formats import FORMAT_VERSION
from tests import tiny


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path, monkeypatch):
    """What was expected of it, with a copy of it as the working folder."""
    shutil.unpack_archive(Path(__file__).parent / f"format_{request.param}.tar.xz", tmp_path)
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text(encoding="utf-8"))


def test_the_run_and_the_export_translate_as_they_did(stored):
    np.testing.assert_equal(tiny.load("export").weights, tiny.load("run").weights)
    assert Translator.load("export").translate(stored["sources"]) == stored["translations"]
    served = tf.saved_model.load("export/1").signatures["serving_default"]
    translations = served(tf.constant(stored["sources"]))["translation"].numpy()
    assert [text.decode() for text in translations] == stored["translations"]


def test_the_run_resumes_with_the_losses_that_it_would_have_had(stored, cli, no_export):
    steps, losses = zip(*stored["next_losses"], strict=True)
    assert cli("train", "--model_dir=run", f"--train_steps={steps[-1]}").status == 0
    resumed = dict(tiny.metrics(Path("run"), "loss"))
    np.testing.assert_allclose([resumed[step] for step in steps], losses, atol=1e-3)


def test_the_ended_run_is_not_tested_or_exported_again(stored, cli):
    outcome = cli("train", "--model_dir=run")
    assert outcome.status == 0 and "Exported to export/1." in outcome.out
    assert [path.name for path in Path("run/final").iterdir()] == ["1"]


def test_the_keras_file_gives_the_logits_that_it_gave(stored):
    model = tf.keras.models.load_model("model.keras")
    assert isinstance(model, Transformer)
    inputs = {side: np.array(ids) for side, ids in stored["inputs"].items()}
    np.testing.assert_allclose(model(inputs)[0, -1, :20], stored["logits"], atol=1e-4)


def test_a_later_format_asks_for_an_upgrade(stored):
    config = Path("run/config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"format_version": 99}))
    with pytest.raises(UserError, match="upgrade t2t-keras"):
        tiny.load("run")


def test_a_ctranslate2_export_of_format_1_is_a_model(stored):
    """Its settings are nowhere but in its card."""
    shutil.unpack_archive(Path(__file__).parent / "format_1_ctranslate2.tar.xz")
    old, run = Translator.load("ctranslate2", beam_size=1), Translator.load("run", beam_size=1)
    assert old.translate(stored["sources"]) == run.translate(stored["sources"])
    old, run = (Translator.load(name).trained.info for name in ("ctranslate2", "run"))
    for name in ("decoding", "max_length", "source_lang", "target_lang"):
        assert getattr(old, name) == getattr(run, name)
