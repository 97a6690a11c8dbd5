"""The `tf.distribute` strategy, and how its workers agree."""

import json
import logging
import os

import tensorflow as tf

from t2t_keras.base.errors import UserError
from t2t_keras.config.training import HardwareConfig
from t2t_keras.training.hardware import reuse_cpu_memory

log = logging.getLogger(__name__)


class Cluster:
    """One process, or one of several. Only the chief writes."""

    def __init__(self, config: HardwareConfig) -> None:
        reuse_cpu_memory()
        if config.deterministic:
            tf.config.experimental.enable_op_determinism()  # XLA follows it too.
        self.workers = count_workers(config)
        self.strategy = _strategy(config, self.workers)
        self.is_chief = self.workers == 1 or self.strategy.extended.should_checkpoint
        self._sum = tf.function(self._sum_over_workers, autograph=False)

    def sum(self, *values: float) -> list[float]:
        """Each value summed over the workers. It waits for all of them, however long."""
        if self.workers == 1:
            return list(values)
        return self._sum(tf.constant(values, tf.float64)).numpy().tolist()

    def wait_for_all(self) -> None:
        self.sum(0)

    def _sum_over_workers(self, values: tf.Tensor) -> tf.Tensor:
        copies = self.strategy.run(tf.identity, (values,))
        replicas_each = self.strategy.num_replicas_in_sync // self.workers
        return self.strategy.reduce("sum", copies, axis=None) / replicas_each


def count_workers(config: HardwareConfig) -> int:
    """How many processes TF_CONFIG names, if the strategy follows it."""
    text = os.environ.get("TF_CONFIG", "").strip()
    if config.strategy != "multi_worker" and not (config.strategy == "auto" and text):
        return 1
    try:
        described = json.loads(text)
        jobs, task = described["cluster"], described["task"]
        workers = {job: jobs.get(job, []) for job in ("chief", "worker")}
        if 0 <= task["index"] < len(workers[task["type"]]):
            return sum(map(len, workers.values()))
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    example = {"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}
    raise UserError(
        f"TF_CONFIG does not name the workers and this one among them: set it as in "
        f"{json.dumps(example)}, or give --strategy=mirrored."
    )


def _strategy(config: HardwareConfig, workers: int) -> tf.distribute.Strategy:
    if config.strategy == "tpu":
        return _tpu_strategy(config.tpu)
    if workers > 1:
        return _multi_worker_strategy(config.num_replicas, workers)
    devices = _local_devices(config.num_replicas)
    if len(devices) == 1 and config.strategy != "mirrored":
        return tf.distribute.get_strategy()  # The default one has the least overhead.
    return tf.distribute.MirroredStrategy(devices)


def _local_devices(wanted: int | None) -> list[str]:
    if gpus := tf.config.get_visible_devices("GPU"):
        _require_gpus(wanted, len(gpus))
        return [f"GPU:{number}" for number in range(wanted or len(gpus))]
    cpu, wanted = tf.config.list_physical_devices("CPU")[0], wanted or 1
    if wanted > len(tf.config.get_logical_device_configuration(cpu) or [cpu]):
        try:
            logical = [tf.config.LogicalDeviceConfiguration()] * wanted
            tf.config.set_logical_device_configuration(cpu, logical)
        except RuntimeError:
            raise UserError(
                f"--num_replicas={wanted} comes too late, as TensorFlow has already made its "
                "devices: train before anything else in this process uses TensorFlow."
            ) from None
    return [f"CPU:{number}" for number in range(wanted)]


def _require_gpus(wanted: int | None, present: int) -> None:
    if wanted and wanted > present:
        raise UserError(f"--num_replicas={wanted} is more than the {present} GPUs here: lower it.")


def _multi_worker_strategy(replicas: int | None, workers: int) -> tf.distribute.Strategy:
    if gpus := tf.config.get_visible_devices("GPU"):
        _require_gpus(replicas, len(gpus))
        tf.config.set_visible_devices(gpus[:replicas], "GPU")
    elif replicas and replicas > 1:
        raise UserError(
            "A worker without a GPU is one replica: remove --num_replicas, and start more workers."
        )
    log.info(f"Waiting for all {workers} workers of TF_CONFIG.")
    return tf.distribute.MultiWorkerMirroredStrategy()


def _tpu_strategy(name: str) -> tf.distribute.Strategy:
    try:
        resolver = tf.distribute.cluster_resolver.TPUClusterResolver(name)
        tf.config.experimental_connect_to_cluster(resolver)
        tf.tpu.experimental.initialize_tpu_system(resolver)
        return tf.distribute.TPUStrategy(resolver)
    except (tf.errors.OpError, ValueError, RuntimeError, ImportError):
        raise UserError(
            f"No TPU answers at --tpu={name}: run on a TPU VM with tensorflow-tpu installed, "
            "or give another --strategy."
        ) from None
