"""With stand-ins for the GPU and its driver."""

import configparser
import logging
import os
import shutil
import subprocess
import sys

import pytest
import tensorflow as tf

from t2t_keras.base.errors import is_out_of_memory
from t2t_keras.config.training import HardwareConfig
from t2t_keras.training import hardware, loop
from tests import tiny

GROWTH = "TF_FORCE_GPU_ALLOW_GROWTH"


def write_program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def announce(monkeypatch, tmp_path, caplog):
    """On a machine without a driver or a card."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(hardware, "PCI_DEVICES", tmp_path)
    for name in ("get_visible_devices", "list_physical_devices"):
        monkeypatch.setattr(tf.config, name, lambda kind: [])
    caplog.set_level(logging.INFO, "t2t_keras")

    def call(**flags):
        hardware.announce_devices(HardwareConfig(**flags))
        return caplog.records[-1].levelname, caplog.messages[-1]

    return call


def test_a_run_names_the_gpus_that_it_uses(announce, monkeypatch):
    assert announce() == ("INFO", "Using the CPU.")
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: ["A100"] * 4)
    monkeypatch.setattr(tf.config.experimental, "get_device_details", lambda g: {"device_name": g})
    assert announce(num_replicas=2) == ("INFO", "Using 2 GPUs (A100).")


def test_a_card_that_tensorflow_cannot_see_gets_the_mend(announce, tmp_path, monkeypatch):
    write_program(tmp_path / "nvidia-smi", "echo 'GPU 0: NVIDIA A100'")
    level, text = announce()
    assert level == "WARNING" and "pip install '.[gpu]'" in text
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert announce() == ("INFO", "Using the CPU, as CUDA_VISIBLE_DEVICES hides every GPU.")


def test_a_card_without_a_driver_gets_another(announce, tmp_path):
    (card := tmp_path / "0000:01:00.0").mkdir()
    (card / "vendor").write_text("0x10de\n")
    (card / "class").write_text("0x030200\n")
    assert "install NVIDIA's driver" in announce()[1]


@pytest.mark.parametrize(("status", "installed"), [(0, ".[gpu]"), (9, ".")])
def test_quickstart_brings_cuda_where_there_is_a_driver(tmp_path, status, installed):
    shutil.copytree(tiny.ROOT / "bin", tmp_path / "bin")
    setup = configparser.ConfigParser()
    setup.read(shutil.copy(tiny.ROOT / "setup.cfg", tmp_path))
    assert "tensorflow[and-cuda]" in setup["options.extras_require"]["gpu"]
    write_program(tmp_path / "nvidia-smi", f"exit {status}")
    write_program(tmp_path / ".venv/bin/python", 'echo "$@" >pip.log')
    write_program(tmp_path / ".venv/bin/t2t-keras", "cat >/dev/null")
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    subprocess.run([tmp_path / "bin/quickstart"], env=environment, input=b"", check=True)
    assert (tmp_path / "pip.log").read_text().split()[-1] == installed


@pytest.mark.parametrize(("given", "expected"), [({}, "true"), ({GROWTH: "false"}, "false")])
def test_gpu_memory_grows_on_demand_unless_the_user_says_otherwise(given, expected):
    environment = {name: value for name, value in os.environ.items() if name != GROWTH} | given
    program = f"import os, t2t_keras; assert os.environ['{GROWTH}'] == '{expected}'"
    subprocess.run([sys.executable, "-c", program], env=environment, cwd=tiny.ROOT, check=True)


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("ResourceExhausted", "OOM when allocating tensor with shape[2048,37000]", True),
        ("ResourceExhausted", "Ran out of memory in memory space hbm", True),
        ("Internal", "Failed to load in-memory CUBIN: CUDA_ERROR_OUT_OF_MEMORY", True),
        ("Internal", "Failed copying input tensor: Dst tensor is not initialized.", True),
        ("Internal", "failed to create cublas handle: CUBLAS_STATUS_ALLOC_FAILED", True),
        ("Unknown", "Failed to determine best algorithm: RESOURCE_EXHAUSTED: 16 bytes", True),
        ("ResourceExhausted", "events.out; No space left on device", False),
        ("Internal", "libdevice not found", False),
    ],
)
def test_a_lack_of_memory_is_known_in_each_form(kind, text, expected):
    assert is_out_of_memory(getattr(tf.errors, f"{kind}Error")(None, None, text)) == expected


def exhaust(*arguments):
    raise tf.errors.UnknownError(None, None, "Out of memory while trying to allocate 64 bytes.")


def test_a_lack_of_memory_in_validation_names_the_flag_of_decoding(begin, monkeypatch):
    monkeypatch.setattr(loop.Loop, "_validator", exhaust)
    outcome = begin()
    assert outcome.status == 2 and "error: Out of memory: lower --batch_size=32" in outcome.err


def test_a_lack_of_memory_is_one_line_in_other_commands_too(cli, monkeypatch):
    monkeypatch.setattr("t2t_keras.cli.translate.run", exhaust)
    outcome = cli("translate")
    assert outcome.status == 2 and outcome.err.startswith("error: Out of memory: lower --batch_")


def test_deterministic_ops_are_asked_for_and_again_on_resuming(begin, cli, monkeypatch):
    calls = []
    monkeypatch.setattr(tf.config.experimental, "enable_op_determinism", lambda: calls.append(1))
    assert "Using " in begin().err and not calls
    begin("--deterministic")
    cli("train", "--model_dir=runs/a")
    assert len(calls) == 2


@pytest.mark.slow
def test_every_op_of_a_run_is_allowed_under_deterministic(tmp_path):
    command = tiny.train_command(tmp_path, "run", "--train_steps=2", "--deterministic")
    assert "Exported to" in tiny.finish(tiny.start(command, hidden=()))[0]
