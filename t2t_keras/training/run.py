"""A whole run: prepare or resume, train, test and export."""

import contextlib
import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError, is_out_of_memory, naming_lack_of_memory
from t2t_keras.base.ram import release_memory
from t2t_keras.config.run import RunConfig
from t2t_keras.config.tasks import MAIN_SCORES
from t2t_keras.config.training import HardwareConfig
from t2t_keras.decoding.agreement import check_plugged_in_parts, refusing_variables
from t2t_keras.evaluation.metrics import measure
from t2t_keras.model.weights import assign_variables
from t2t_keras.storage.checkpoints import Checkpoint
from t2t_keras.storage.exports import check_export_dir
from t2t_keras.storage.remote import Remote
from t2t_keras.storage.runs import Result, RunFolder
from t2t_keras.training.architecture import is_frozen
from t2t_keras.training.callbacks import check_callbacks
from t2t_keras.training.cluster import Cluster
from t2t_keras.training.final_model import finish
from t2t_keras.training.hardware import announce_devices, spare_cpu_memory
from t2t_keras.training.loop import Loop, TerminatedError, describe_saved, mend_for_decoding
from t2t_keras.training.settings import make_request
from t2t_keras.training.setup import Prepared, follow, prepare
from t2t_keras.training.start import assign_start
from t2t_keras.training.state import Budget, State
from t2t_keras.training.step import TrainStep
from t2t_keras.training.uploads import uploading

log = logging.getLogger(__name__)


def train(config: RunConfig, callbacks: Sequence[Any] | None = None) -> Result | None:
    """Train in `config.model_dir`, or resume there. Workers other than the chief get None.

    A config without data goes on with the run's own settings, under those that it gives.
    `callbacks` are Keras's, whose epoch ends at each validation. If one of them stops a run whose
    loss is not finite, there is no model and the result is None.
    """
    try:
        return carry_out(make_request(config.asked()), keras.tree.flatten(callbacks or []))
    except TerminatedError as error:
        log.warning(str(error))
        return None


def carry_out(request: RunConfig, callbacks: Sequence[Any] = ()) -> Result | None:
    """`request` is from `make_request`."""
    check_export_dir(Path(request.export_dir))
    plugins.require(plugins.plugged_in(request.model, request.training))
    check_callbacks(callbacks, request)
    folder = RunFolder(request.model_dir)
    remote = Remote(request.save_to, folder) if request.save_to else None
    if request.init_from:
        spare_cpu_memory()
    with naming_lack_of_memory(
        "stop what else uses the GPU, or choose one in CUDA_VISIBLE_DEVICES."
    ):
        cluster = Cluster(request.hardware)
    with _noticing_lost_workers(cluster):
        if not cluster.is_chief:
            cluster.wait_for_all()
            _train(follow(request, folder), cluster, request.hardware)
            return None
        with folder.locked():
            if remote:
                remote.fetch()
            run = prepare(request, folder)
            cluster.wait_for_all()
            with uploading(remote) as upload:
                state = _train(run, cluster, request.hardware, upload, callbacks)
                release_memory()  # The optimiser's memory, before the final model takes its own.
                with _naming_failures(run, state), naming_lack_of_memory(mend_for_decoding(run)):
                    return finish(run, state)


def _train(
    run: Prepared,
    cluster: Cluster,
    hardware: HardwareConfig,
    on_save: Callable[[], None] = lambda: None,
    callbacks: Sequence[Any] = (),
) -> State:
    announce_devices(hardware)
    checkpoints = run.folder.checkpoints
    checkpoint = checkpoints.newest() if checkpoints.steps() else None
    state = State.from_dict(checkpoint.state) if checkpoint else State()
    _take_metric(run, state)
    cluster.wait_for_all()  # All have read before the chief changes anything.
    budget = Budget(run.info.settings.training, len(run.records), state)
    if limit := budget.reached():
        log.info(f"{run.folder.path} has reached {limit}. Raise it to train on.")
        return state
    with _naming_failures(run, state):
        step = _make_step(run, cluster, hardware, checkpoint)
        del checkpoint
        if cluster.is_chief:
            run.folder.rewind_logs(state.log_sizes)
        Loop(run, cluster, step, budget, on_save, callbacks).train()
    cluster.wait_for_all()
    log.info(f"Reached {budget.reached()} at step {state.step:,}.")
    return state


def _take_metric(run: Prepared, state: State) -> None:
    config = run.info.settings
    if config.metric != (state.metric or MAIN_SCORES[config.data.task]):
        state.forget_scores()
    state.metric = config.training.metric
    if config.metric not in plugins.BUILT_IN["metric"]:  # So that a fault shows before training.
        references = [target for _, target in run.texts.dev[:10]]
        measure(config.metric, references, references)


def _make_step(
    run: Prepared, cluster: Cluster, hardware: HardwareConfig, checkpoint: Checkpoint | None
) -> TrainStep:
    config = run.info.settings
    check_plugged_in_parts(run.info.architecture)
    if loss := dict(plugins.plugged_in(config.training)).get("loss"):
        with refusing_variables(f"--loss={loss}"):
            plugins.find("loss", loss)(tf.zeros([2, 4]), tf.zeros([2], tf.int32), 0.1)
    start_id = run.vocabularies.target.start_id
    step = TrainStep(
        run.info.architecture,
        start_id,
        config.training,
        hardware,
        cluster.strategy,
        lambda name: is_frozen(name, config.model),
    )
    if checkpoint:
        assign_variables(step.weights, checkpoint.weights)
        step.restore_optimizer(checkpoint.optimizer)
    else:
        assign_start(step.weights, run.initial_weights)
    parameters = step.model.count_params()
    learned = sum(weight.shape.num_elements() for weight in step.trained.values())
    if config.training.lora_rank:
        share = f" (with LoRA, {learned:,} learn)"
    else:
        share = f" ({parameters - learned:,} frozen)" if learned < parameters else ""
    replicas = cluster.strategy.num_replicas_in_sync
    log.info(
        f"{f'Resuming at step {checkpoint.step:,}:' if checkpoint else 'Training'} "
        f"{parameters:,} parameters{share} in "
        f"{step.precision} on {replicas} "
        f"replica{'s' * (replicas > 1)}. To watch: tensorboard --logdir {run.folder.path}"
    )
    return step


@contextlib.contextmanager
def _naming_failures(run: Prepared, state: State) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Could not write {error.filename or run.folder.path} at step {state.step:,} "
            f"({error.strerror or error}): make room and run the same command. "
            f"{describe_saved(run)}"
        ) from None
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        tokens = run.info.settings.hardware.micro_batch_tokens
        raise UserError(
            f"Out of memory after step {state.step:,}: lower --micro_batch_tokens={tokens}, which "
            f"leaves the updates as they are. {describe_saved(run)}"
        ) from None


@contextlib.contextmanager
def _noticing_lost_workers(cluster: Cluster) -> Iterator[None]:
    try:
        yield
    except (
        tf.errors.UnavailableError,
        tf.errors.AbortedError,
        tf.errors.CancelledError,
        tf.errors.FailedPreconditionError,
        tf.errors.InternalError,
        tf.errors.UnknownError,
    ) as error:
        if cluster.workers == 1:
            raise
        raise UserError(
            f"Another worker stopped or cannot be reached ({type(error).__name__}): see its log, "
            "then start all workers again to resume."
        ) from None
