"""--save_to, against moto's S3 server on loopback and against a folder."""

import json
import os
import shutil
import signal
import sys
import threading
import time
import uuid
from pathlib import Path

import fsspec
import numpy as np
import pytest
from moto.server import ThreadedMotoServer

from t2t_keras.storage import remote
from t2t_keras.storage.runs import RunFolder
from t2t_keras.training import uploads
from t2t_keras.training.step import TrainStep
from tests import tiny


@pytest.fixture(scope="module")
def s3():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        yield fsspec.filesystem("s3", skip_instance_cache=True, use_listings_cache=False)
    server.stop()


@pytest.fixture
def url(s3):
    s3.mkdir(bucket := uuid.uuid4().hex)
    return f"s3://{bucket}/run"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(uploads, "LAST_PAUSES", (0, 0))


def saved_step(place):
    return json.loads(Path(place, "saved.json").read_text())["step"]


def test_a_new_machine_goes_on_from_the_url(begin, cli, s3, url):
    assert "warning" not in begin(f"--save_to={url}", "--checkpoint_steps=1").err
    first = tiny.load("runs/a").weights["target_embedding"]
    shutil.rmtree("runs")
    shutil.rmtree("saved_models")
    outcome = cli("train", "--model_dir=runs/a", f"--save_to={url}", "--train_steps=6")
    assert outcome.status == 0 and "Resuming at step 2" in outcome.err
    later = tiny.load("runs/a").weights["target_embedding"]
    np.testing.assert_allclose(later, first + 4, atol=1e-5)
    assert [step for step, _ in tiny.metrics(Path("runs/a"), "loss")] == [1, 2, 3, 4, 5, 6]
    kept = [path.rpartition("/")[2] for path in s3.ls(f"{url}/checkpoints")]
    assert kept == sorted(os.listdir("runs/a/checkpoints"))
    assert [s3.cat(f"{url}/export/{number}/saved_model.pb") for number in (1, 2)] == [b"2", b"6"]


def test_a_missing_bucket_is_a_warning_and_is_not_made(begin, s3):
    outcome = begin("--save_to=s3://misspelt/run")
    assert outcome.status == 0 and "warning: Could not upload to s3://misspelt/run" in outcome.err
    assert not s3.exists("misspelt")


@pytest.mark.slow
def test_a_broken_upload_keeps_the_last_whole_one_and_is_made_up_for(begin, monkeypatch):
    begin("--save_to=store")
    put = remote._Store.put

    def break_off(self, path, name, replaces=False):
        if name.endswith("4/weights.npz"):
            raise ConnectionError("reset")
        put(self, path, name, replaces)

    with monkeypatch.context() as patch:
        patch.setattr(remote._Store, "put", break_off)
        outcome = begin("--save_to=store", "--train_steps=4")
    assert outcome.status == 0 and "Could not upload to store (reset)" in outcome.err
    fetched = RunFolder("fetched")
    fetched.path.mkdir()
    remote.Remote("store", fetched).fetch()
    assert fetched.checkpoints.steps() == [2]
    begin("--save_to=store", "--train_steps=4")
    assert saved_step("store") == 4
    remote.Remote("store", fetched).fetch()  # A folder that is behind catches up.
    assert fetched.checkpoints.newest().step == 4


def test_training_does_not_wait_for_an_upload_and_a_failed_one_is_tried_again(begin, monkeypatch):
    upload, step = remote.Remote.upload, TrainStep.__call__
    trained, tried_again, tries = threading.Event(), threading.Event(), []

    def hang_once(self):
        tries.append(trained.wait(30))
        if len(tries) == 1:
            raise TimeoutError
        upload(self)
        tried_again.set()

    def watched_step(self, update, number, decay):
        if number == 1:
            trained.set()
            assert tried_again.wait(30)
        return step(self, update, number, decay)

    monkeypatch.setattr(uploads, "RETRY_SECONDS", 0)
    monkeypatch.setattr(remote.Remote, "upload", hang_once)
    monkeypatch.setattr(TrainStep, "__call__", watched_step)
    assert begin("--save_to=store").status == 0
    assert all(tries) and saved_step("store") == 2


def test_sigterm_uploads_the_checkpoint_that_it_saves(begin, monkeypatch):
    step = TrainStep.__call__
    monkeypatch.setattr(
        TrainStep, "__call__", lambda *given: signal.raise_signal(signal.SIGTERM) or step(*given)
    )
    assert begin("--save_to=store").status == 143 and saved_step("store") == 1


@pytest.mark.slow
def test_another_run_is_never_written_over(begin, monkeypatch):
    begin("--save_to=store")
    saved = Path("store/config.json").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(remote.Remote, "fetch", lambda self: None)  # As if the store were down.
        outcome = begin("--save_to=store", "--model_dir=runs/b", "--train_steps=3")
    assert outcome.status == 0 and "holds another run" in outcome.err
    outcome = begin("--save_to=store", "--model_dir=runs/b")
    assert outcome.status == 2 and "holds another run" in outcome.err
    assert "did not put there" in begin("--save_to=runs/b").err
    assert Path("store/config.json").read_bytes() == saved


@pytest.mark.parametrize(
    ("place", "mend"),
    [("s4://bucket", "give s3://"), ("runs/a/copy", "outside"), ("gs://bucket", "'.[gcs]'")],
)
def test_a_place_that_cannot_work_is_refused_at_once(begin, monkeypatch, place, mend):
    monkeypatch.setitem(sys.modules, "gcsfs", None)
    outcome = begin(f"--save_to={place}")
    assert outcome.status == 2 and mend in outcome.err and not Path("runs").exists()


@pytest.mark.slow
def test_a_killed_run_whose_folder_is_gone_ends_with_the_same_weights(tmp_path, s3, url):
    flags = "--train_steps=600", "--checkpoint_steps=20", "--average_checkpoints=3", "--log_steps=7"
    tiny.finish(tiny.start(tiny.train_command(tmp_path, "unbroken", *flags)))
    command = tiny.train_command(tmp_path, "run", *flags, f"--save_to={url}")
    process, manifest = tiny.start(command), f"{url}/saved.json"
    while process.poll() is None and not (
        s3.exists(manifest) and json.loads(s3.cat(manifest))["step"]
    ):
        time.sleep(0.1)
    process.kill()
    tiny.finish(process, -signal.SIGKILL)
    shutil.rmtree(tmp_path / "run")
    assert "Resuming at step" in tiny.finish(tiny.start(command, hidden=()))[1]
    s3.get(f"{url}/export/1", str(tmp_path / "export"), recursive=True)
    expected = tiny.load(tmp_path / "unbroken").weights
    for folder in ("run", "export"):
        np.testing.assert_equal(tiny.load(tmp_path / folder).weights, expected)
    assert tiny.metrics(tmp_path / "run", "loss") == tiny.metrics(tmp_path / "unbroken", "loss")
