"""A checkpoint's path as --model_dir. Here each step adds 1 to the embedding."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from t2t_keras import Translator
from t2t_keras.pretrained.loading import open_model

CHECKPOINTS = Path("runs/a/checkpoints")

pytestmark = pytest.mark.slow


@pytest.fixture
def run(begin):
    """Step 1 has been removed, and the final model is the mean of steps 2 to 4."""
    assert begin("--train_steps=4", "--checkpoint_steps=1", "--average_checkpoints=3").status == 0
    shutil.rmtree(CHECKPOINTS / "step-0000001")


def embedding(model):
    return model.weights["target_embedding"]


def test_each_way_to_name_a_checkpoint_gives_the_weights_of_its_step(run):
    final = embedding(open_model("runs/a"))
    Path("best").symlink_to(CHECKPOINTS / "step-0000002")
    for name in ("step-0000002/", "step-2", "step-0000002/weights.npz", "../../../best"):
        model = open_model(f"{CHECKPOINTS}/{name}")
        assert model.info.step == 2
        np.testing.assert_allclose(embedding(model), final - 1, atol=1e-5)
    CHECKPOINTS.symlink_to(CHECKPOINTS.rename("another disk").resolve())
    both = Translator.load([CHECKPOINTS / "step-4", CHECKPOINTS / "step-3"]).trained
    np.testing.assert_allclose(list(map(embedding, both.members)), [final + 1, final], atol=1e-5)


def test_a_checkpoint_that_is_not_there_gets_a_list_of_those_that_are(run, cli):
    for path in (CHECKPOINTS / "step-0000001", CHECKPOINTS):
        status, _, err = cli("translate", f"--model_dir={path}")
        assert (status, err.count("\n")) == (2, 1)
        assert "give one of step-0000002, step-0000003, step-0000004" in err
    copy = shutil.copytree(CHECKPOINTS / "step-0000002", "step-0000002")
    assert "checkpoint without its run" in cli("translate", f"--model_dir={copy}").err
    (CHECKPOINTS / "step-0000003" / "weights.npz").write_bytes(b"cut")
    assert "damaged" in cli("translate", f"--model_dir={CHECKPOINTS}/step-3").err


def test_a_checkpoints_export_does_not_become_the_newest_version_of_its_run(run, cli):
    exported = cli("export", f"--model_dir={CHECKPOINTS}/step-0000002", "--format=ctranslate2")
    assert exported.out == "saved_models/a_step-0000002_ctranslate2/1\n"
    assert open_model(exported.out.strip()).info.step == 2
