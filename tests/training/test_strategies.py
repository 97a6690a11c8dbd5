"""Each strategy runs in processes of its own, in which TF Text seems not to be installed."""

import json
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from t2t_keras.storage.runs import RunFolder
from tests import tiny

FLAGS = ("--dropout=0", "--train_steps=20", "--clip_norm=1")


def losses(run):
    return [loss for _, loss in tiny.metrics(run, "loss")]


def start_workers(command, setup=""):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (a, b)]}
    configs = ({"cluster": cluster, "task": {"type": "worker", "index": n}} for n in (0, 1))
    return [tiny.start(command, setup=setup, TF_CONFIG=json.dumps(config)) for config in configs]


def wait_for(condition, processes):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline and all(each.poll() is None for each in processes)
        time.sleep(0.05)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("strategies")


@pytest.fixture(scope="module")
def one_replica(folder):
    out, _ = tiny.finish(tiny.start(tiny.train_command(folder, "one", *FLAGS)))
    assert f"t2t-keras export --model_dir={folder / 'one'}" in out
    assert len(losses(folder / "one")) == 20
    return losses(folder / "one")


def test_four_micro_batches_give_the_same_losses(folder, one_replica, cli, no_export, monkeypatch):
    from t2t_keras.training.step import TrainStep

    counts, cut = [], TrainStep.micro_batches

    def counting(self, update):
        counts.append(len(batches := list(cut(self, update))))
        return batches

    monkeypatch.setattr(TrainStep, "micro_batches", counting)
    assert cli(*tiny.train_command(folder, "micro", *FLAGS, "--micro_batch_tokens=130")).status == 0
    assert max(counts) == 4
    np.testing.assert_allclose(losses(folder / "micro"), one_replica, atol=1e-4)


@pytest.mark.slow
def test_two_replicas_give_the_same_losses_and_resume_on_one(folder, one_replica, cli, no_export):
    command = tiny.train_command(folder, "two", *FLAGS)
    _, err = tiny.finish(tiny.start([*command, "--num_replicas=2"]))
    assert "on 2 replicas" in err
    np.testing.assert_allclose(losses(folder / "two"), one_replica, atol=1e-4)

    assert "step 20: " in cli(*command, "--train_steps=25").err
    cli(*tiny.train_command(folder, "longer", *FLAGS, "--train_steps=25"))
    np.testing.assert_allclose(losses(folder / "two"), losses(folder / "longer"), atol=1e-4)


@pytest.mark.slow
def test_two_workers_give_the_same_losses_and_one_writes(folder, one_replica):
    chief, other = start_workers(tiny.train_command(folder, "workers", *FLAGS, "--eval_steps=10"))
    (other_out, _), (out, _) = tiny.finish(other), tiny.finish(chief)
    assert "Test BLEU" in out and other_out == ""
    np.testing.assert_allclose(losses(folder / "workers"), one_replica, atol=1e-4)


@pytest.mark.slow
def test_a_dead_worker_stops_the_other_and_a_restart_resumes(folder):
    command = tiny.train_command(folder, "dying", "--checkpoint_steps=5", "--eval_steps=100000")
    checkpoints = RunFolder(folder / "dying").checkpoints
    chief, other = workers = start_workers(command)
    try:
        wait_for(checkpoints.steps, workers)
        other.kill()
        _, err = tiny.finish(chief, status=2)
        assert "Another worker stopped" in err and "Traceback" not in err

        stopped_at = checkpoints.steps()[-1]
        chief, other = workers = start_workers(command)
        wait_for(lambda: checkpoints.steps()[-1] > stopped_at, workers)
        other.send_signal(signal.SIGTERM)  # As when one machine is taken away with notice.
        tiny.finish(other, status=143)
        assert f"Resuming at step {stopped_at:,}:" in tiny.finish(chief, status=143)[1]
    finally:
        for worker in workers:
            worker.kill()
    steps = [step for step, _ in tiny.metrics(folder / "dying", "loss")]
    assert steps == list(range(1, checkpoints.steps()[-1] + 1))


SLOW_SCORING = """
import time
from t2t_keras.translation.translator import Translator
stream = Translator.stream
Translator.stream = lambda *args, **kwargs: time.sleep(330) or stream(*args, **kwargs)
"""


@pytest.mark.slow
def test_a_long_validation_and_a_long_final_test_time_nobody_out(folder):
    chief, other = start_workers(tiny.train_command(folder, "slow", *FLAGS), SLOW_SCORING)
    try:
        tiny.finish(other, seconds=900)
        assert "Test BLEU" in tiny.finish(chief, seconds=900)[0]
    finally:
        chief.kill()


REPLICA_CHECKS = """
import numpy as np, tensorflow as tf
from t2t_keras.config.training import HardwareConfig
from t2t_keras.config.training import TrainingConfig
from t2t_keras.training.cluster import Cluster
from t2t_keras.training.step import TrainStep
from tests import tiny
from tests.training.test_step import make_update

hardware = HardwareConfig(num_replicas=2, precision="mixed_float16")
strategy = Cluster(hardware).strategy
architecture = tiny.architecture(num_layers=1, dropout=0.3)
step = TrainStep(architecture, 2, TrainingConfig(), hardware, strategy)
copies = lambda variable: [each.numpy() for each in strategy.experimental_local_results(variable)]

twice = {name: np.stack([array, array]) for name, array in make_update().items()}
step._accumulate(twice, np.zeros(3, np.int32), np.float32([52, 52]))
first, second = copies(step._losses)
assert first[0] != second[0], "the replicas drew the same dropout masks"

before = copies(step.weights["target_embedding"])
last_replica = strategy.experimental_local_results(step._gradients["target_embedding"])[1]
last_replica.assign(np.full(last_replica.shape, np.inf, np.float32))
step._finish(np.int32(0), np.float32(1))
np.testing.assert_equal(copies(step.weights["target_embedding"]), before)
assert copies(step.optimizer_variables["loss_scale/scale"]) == [2.0**14] * 2
"""


@pytest.mark.slow
def test_replicas_draw_their_own_dropout_and_all_see_an_overflow_on_one():
    done = subprocess.run(
        [sys.executable, "-c", REPLICA_CHECKS], cwd=tiny.ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("config", ["", "{", '{"cluster": {"worker": ["a:1"]}}'])
def test_a_bad_tf_config_shows_a_good_one(config, tmp_path, cli, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", config)
    outcome = cli(*tiny.train_command(tmp_path, "run", "--strategy=multi_worker"))
    assert outcome.status == 2 and '"task": {"type": "worker"' in outcome.err


OPTIMIZER_CHECKS = """
import keras, numpy as np, tensorflow as tf
import t2t_keras
from t2t_keras.config.training import HardwareConfig, TrainingConfig
from t2t_keras.model.weights import assign_variables, read_variables
from t2t_keras.training.cluster import Cluster
from t2t_keras.training.step import TrainStep
from tests import tiny
from tests.training.test_step import make_update

two = Cluster(HardwareConfig(num_replicas=2)).strategy
t2t_keras.register("optimizer", "mine")(keras.optimizers.Nadam)

def trained(step, numbers):
    for number in numbers:
        step(make_update(), number)
    return read_variables(step.weights), read_variables(step.optimizer_variables)

for settings in ({"optimizer": "muon", "lora_rank": 2}, {"optimizer": "mine"}):
    config = TrainingConfig(**settings, warmup_steps=99, clip_norm=0.5, weight_decay=0.1)
    alone, mirrored = (
        TrainStep(tiny.architecture(num_layers=1, dropout=0), 2, config, HardwareConfig(), each)
        for each in (tf.distribute.get_strategy(), two)
    )
    weights, state = trained(mirrored, [0, 1])
    straight, _ = trained(mirrored, [2, 3])
    for name, weight in trained(alone, range(4))[0].items():
        np.testing.assert_allclose(weight, straight[name], atol=2e-5, err_msg=name)
        np.testing.assert_equal(mirrored.weights[name].values[1].numpy(), straight[name])
    assign_variables(mirrored.weights, weights)
    mirrored.restore_optimizer(state)
    np.testing.assert_equal(trained(mirrored, [2, 3])[0], straight)
"""


@pytest.mark.slow
def test_other_optimisers_update_alike_on_two_replicas_and_resume_exactly():
    done = subprocess.run(
        [sys.executable, "-c", OPTIMIZER_CHECKS], cwd=tiny.ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
