"""A whole run: prepare or resume, train, test and export."""

import contextlib
import dataclasses
import gc
import logging
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf

from t2t_keras import plugins
from t2t_keras.config import RunConfig, default_export_dir, default_model_dir
from t2t_keras.decoding.agreement import check_plugged_in_parts
from t2t_keras.errors import UserError
from t2t_keras.storage.checkpoints import Checkpoint
from t2t_keras.storage.exports import check_export_dir
from t2t_keras.storage.runs import RunFolder
from t2t_keras.storage.weights import assign_variables
from t2t_keras.training.architecture import is_frozen
from t2t_keras.training.cluster import Cluster
from t2t_keras.training.ending import Result, finish
from t2t_keras.training.loop import Loop, describe_saved
from t2t_keras.training.preparation import Prepared, follow, prepare
from t2t_keras.training.start import assign_start
from t2t_keras.training.state import Budget, State
from t2t_keras.training.step import TrainStep

log = logging.getLogger(__name__)


def train(config: RunConfig) -> Result | None:
    """Train in `config.model_dir`, or resume there. Workers other than the chief get None."""
    model_dir = Path(config.model_dir or default_model_dir()).expanduser()
    export_dir = Path(config.export_dir or default_export_dir(model_dir)).expanduser()
    config = dataclasses.replace(config, model_dir=str(model_dir), export_dir=str(export_dir))
    check_export_dir(export_dir)
    plugins.require(plugins.plugged_in(config.model, config.training))
    cluster, folder = Cluster(config.hardware), RunFolder(model_dir)
    with _noticing_lost_workers(cluster):
        if not cluster.is_chief:
            cluster.wait_for_all()
            _train(follow(config, folder), cluster, config)
            return None
        with folder.locked():
            run = prepare(config, folder)
            cluster.wait_for_all()
            state = _train(run, cluster, config)
            gc.collect()  # The optimiser's memory, before the final model takes its own.
            with _naming_failures(run, state):
                return finish(run, state)


def _train(run: Prepared, cluster: Cluster, config: RunConfig) -> State:
    checkpoints = run.folder.checkpoints
    checkpoint = checkpoints.newest() if checkpoints.steps() else None
    state = State.from_dict(checkpoint.state) if checkpoint else State()
    cluster.wait_for_all()  # All have read before the chief changes anything.
    if cluster.is_chief:
        checkpoints.set_aside_after(state.step)
    budget = Budget(config.training, len(run.records), state)
    if limit := budget.reached():
        log.info(f"{run.folder.path} has reached {limit}. Raise it to train on.")
        return state
    with _naming_failures(run, state):
        step = _make_step(run, cluster, config, checkpoint)
        del checkpoint
        if cluster.is_chief:
            run.folder.rewind_logs(state.log_sizes)
        Loop(run, cluster, step, budget).train()
    cluster.wait_for_all()
    log.info(f"Reached {budget.reached()} at step {state.step:,}.")
    return state


def _make_step(
    run: Prepared, cluster: Cluster, config: RunConfig, checkpoint: Checkpoint | None
) -> TrainStep:
    check_plugged_in_parts(run.info.architecture)
    start_id = run.vocabularies.target.start_id
    step = TrainStep(
        run.info.architecture,
        start_id,
        config.training,
        config.hardware,
        cluster.strategy,
        lambda name: is_frozen(name, config.model),
    )
    if checkpoint:
        assign_variables(step.weights, checkpoint.weights)
        assign_variables(step.optimizer_variables, checkpoint.optimizer)
    else:
        assign_start(step.weights, run.initial_weights)
    parameters = step.model.count_params()
    frozen = parameters - sum(weight.shape.num_elements() for weight in step.trained.values())
    replicas = cluster.strategy.num_replicas_in_sync
    log.info(
        f"{f'Resuming at step {checkpoint.step:,}:' if checkpoint else 'Training'} "
        f"{parameters:,} parameters{f' ({frozen:,} frozen)' * bool(frozen)} in "
        f"{step.precision} on {replicas} "
        f"replica{'s' * (replicas > 1)}. To watch: tensorboard --logdir {run.folder.path}"
    )
    return step


@contextlib.contextmanager
def _naming_failures(run: Prepared, state: State) -> Iterator[None]:
    try:
        yield
    except (tf.errors.ResourceExhaustedError, MemoryError):
        tokens = run.info.settings.hardware.micro_batch_tokens
        raise UserError(
            f"Out of memory after step {state.step:,}: lower --micro_batch_tokens={tokens}, which "
            f"leaves the updates as they are. {describe_saved(run)}"
        ) from None
    except OSError as error:
        raise UserError(
            f"Could not write {error.filename or run.folder.path} at step {state.step:,} "
            f"({error.strerror or error}): make room and run the same command. "
            f"{describe_saved(run)}"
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
