"""Updates until a limit, with logging, validation and checkpoints between them."""

import contextlib
import dataclasses
import logging
import math
import signal
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from t2t_keras.base.errors import UserError, naming_lack_of_memory
from t2t_keras.base.ram import release_memory
from t2t_keras.config.tasks import label
from t2t_keras.evaluation.perplexity import perplexity
from t2t_keras.model.costs import training_flops
from t2t_keras.model.weights import read_variables
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.training.callbacks import Callbacks
from t2t_keras.training.cluster import Cluster
from t2t_keras.training.data.updates import (
    Update,
    Updates,
    count_pairs,
    count_tokens,
    sentence_lengths,
)
from t2t_keras.training.display import Display
from t2t_keras.training.fine_tuning import baseline
from t2t_keras.training.schedule import decay
from t2t_keras.training.setup import Prepared
from t2t_keras.training.signals import Interrupted, caught_signals
from t2t_keras.training.state import Budget, State, Totals
from t2t_keras.training.step import StepResult, TrainStep
from t2t_keras.training.summaries import Summaries
from t2t_keras.training.validation import Validation, Validator

log = logging.getLogger(__name__)


class TerminatedError(Exception):
    """A callback has stopped a run whose loss is not finite, and which has no model to test."""


class Loop:
    """Every worker runs it in step. The chief alone logs, validates, saves and calls back."""

    def __init__(
        self,
        run: Prepared,
        cluster: Cluster,
        step: TrainStep,
        budget: Budget,
        on_save: Callable[[], None],
        callbacks: Sequence[Any] = (),
    ) -> None:
        self.on_save = on_save
        self.run, self.cluster, self.train_step, self.budget = run, cluster, step, budget
        self.config, self.state = run.info.settings.training, budget.state
        self.saved = dataclasses.replace(self.state)  # As at the newest checkpoint.
        self.metric = run.info.settings.metric
        self.callbacks = Callbacks(callbacks, step, self.state.validations)

    def train(self) -> None:
        stream = Updates(self.run.records, self.config, self.run.vocabularies)
        updates = stream.starting_at(self.state.place)
        with contextlib.ExitStack() as stack:
            if self.cluster.is_chief:
                self.summaries = stack.enter_context(contextlib.closing(Summaries(self.run.folder)))
                if not self.state.step:
                    self.summaries.settings(self.run.info.settings)
                    if self.run.info.settings.init_from:
                        self._score_parent()
                self.display = stack.enter_context(contextlib.closing(Display(self.budget)))
            self.signals = stack.enter_context(caught_signals())
            self.clock_start = time.monotonic() - self.state.seconds
            first_step = self.state.step + 1
            self.callbacks.begin_training()
            while not self.budget.reached():
                started, shares = time.monotonic(), self._shares_done()
                update, self.state.place = next(updates)
                result = self._update(update)
                self._count(update, result, time.monotonic() - started)
                if self.state.step == first_step:
                    release_memory()  # The compiler's.
                self._between_updates(result, shares)

    def _score_parent(self) -> None:
        log.info("Scoring the base model on the dev and test sets.")
        with naming_lack_of_memory(mend_for_decoding(self.run)):
            validation = self._validator(self.train_step.weights)
            self._log_validation(validation)
            self.state.baseline = baseline(self.run, self._trained(), validation.score)
        release_memory()  # The parent's model, before training takes its own memory.

    def _shares_done(self) -> int:
        share = self.config.eval_share
        return int(self.budget.share_done() / share) if share else 0

    def _update(self, update: Update) -> StepResult:
        factor = decay(self.config, self.budget.share_of_plan())
        self.callbacks.begin_update()
        result = self.train_step(update, self.state.step, factor)
        self.callbacks.end_update(result, count_tokens(update))
        # In float16 a gradient may overflow: that update is skipped and the loss scale halves.
        overflowed = not math.isfinite(result.gradient_norm) and result.loss_scale <= 1
        if not math.isfinite(result.loss) or overflowed:
            self.callbacks.end_training()
            kind = TerminatedError if self.callbacks.want_to_stop else UserError
            raise kind(
                f"The {'gradient' if math.isfinite(result.loss) else 'loss'} is not finite at step "
                f"{self.state.step + 1:,}: lower --learning_rate, or add --clip_norm=1 or "
                f"--precision=float32. {describe_saved(self.run)}"
            )
        return result

    def _count(self, update: Update, result: StepResult, seconds: float) -> None:
        tokens, totals = count_tokens(update), self.state.totals
        self.state.step += 1
        self.state.pairs_seen += count_pairs(update)
        lengths = (sentence_lengths(update, side) for side in ("source", "target"))
        passes = 2 if self.config.consistency else 1
        self.state.flops += passes * training_flops(self.run.info.architecture, *lengths)
        totals.tokens += tokens
        totals.seconds += seconds
        totals.loss += result.loss * tokens
        totals.cross_entropy += result.cross_entropy * tokens
        totals.added_loss += result.added_loss * tokens

    def _between_updates(self, result: StepResult, shares_before: int) -> None:
        state, config, is_chief = self.state, self.config, self.cluster.is_chief
        stop_signal = self._agree()
        is_due = state.step % config.eval_steps == 0 or self._shares_done() > shares_before
        validating = is_due or bool(self.budget.reached())
        if validating:
            self.callbacks.begin_validation()
            release_memory()
            with naming_lack_of_memory(mend_for_decoding(self.run)):
                validation = self._validator(self.train_step.weights) if is_chief else None
            release_memory()
            state.note_validation(self.cluster.sum(validation.score if validation else 0)[0])
            if validation:
                self.callbacks.end_epoch(validation, self.metric)
            stop_signal = self._agree()
        ending = bool(self.budget.reached())
        if ending and self.callbacks.end_training():
            log.info("A callback has set the weights, so they become the final model.")
            state.end_with_this_step()
        scheduled = state.step % config.checkpoint_steps == 0
        if scheduled:
            recent = [*state.scheduled_checkpoints, state.step]
            kept = max(config.average_checkpoints, config.keep_checkpoints or 0)
            state.scheduled_checkpoints = recent[-kept:]
        if is_chief:
            self._log_training(result, state.step % config.log_steps == 0 or ending)
            if validating and validation:
                self._log_validation(validation)
            overdue = state.seconds - self.saved.seconds >= config.checkpoint_minutes * 60
            if scheduled or overdue or ending or stop_signal or state.best_step == state.step:
                self._save()
        if stop_signal and not ending:
            self.cluster.wait_for_all()
            log.info(f"Stopped and saved at step {state.step:,}. The same command resumes.")
            raise Interrupted(stop_signal)

    def _agree(self) -> int:
        """Take the chief's clock and stop, and return the signal that a worker has caught, or 0."""
        seconds = time.monotonic() - self.clock_start if self.cluster.is_chief else 0
        own = seconds, len(self.signals), self.callbacks.want_to_stop
        self.state.seconds, stopping, is_stopped = self.cluster.sum(*map(float, own))
        self.budget.is_stopped = bool(is_stopped)
        return [*self.signals, signal.SIGTERM][0] if stopping else 0

    def _log_training(self, result: StepResult, write_row: bool) -> None:
        totals = self.state.totals
        loss, speed = totals.loss / totals.tokens, totals.tokens / totals.seconds
        self.display.show(loss, speed, write_row)
        if write_row:
            values = {
                "loss": loss,
                "perplexity": perplexity(totals.cross_entropy / totals.tokens),
                "learning_rate": result.learning_rate,
                "tokens_per_second": speed,
                "gradient_norm": result.gradient_norm,
                "epoch": self.budget.spent()["train_epochs"],
                "seconds": self.state.seconds,
                "flops": self.state.flops,
            }
            if totals.added_loss:
                values["added_loss"] = totals.added_loss / totals.tokens
            self.summaries.row(
                self.state.step, {k: v for k, v in values.items() if math.isfinite(v)}
            )
            self.state.totals = Totals()

    def _log_validation(self, validation: Validation) -> None:
        step, name = self.state.step, self.metric
        scores = {**validation.other_scores, name: validation.score}
        values = {"dev_perplexity": validation.perplexity}
        values |= {f"dev_{key}": score for key, score in scores.items()}
        each = validation.directions.items()
        self.summaries.row(step, values | {f"dev_{name}_{key}": score for key, score in each})
        self.summaries.samples(step, validation.samples)
        if validation.picture:
            self.summaries.picture(step, "attention", validation.picture)
        log.info(
            f"step {step:,}  dev perplexity {validation.perplexity:.2f}"
            + "".join(f"  dev {label(key)} {score:.2f}" for key, score in scores.items())
            + "".join(f"  {key} {score:.2f}" for key, score in each)
        )

    @cached_property
    def _validator(self) -> Validator:
        translator = self.run.translators.greedy(self._trained())
        return Validator(translator, [each.dev for each in self.run.texts.held], self.metric)

    def _trained(self) -> TrainedModel:
        info = self.run.info.model_info(self.state.step)
        return TrainedModel(info, self.run.vocabularies, read_variables(self.train_step.weights))

    def _save(self) -> None:
        state, checkpoints = self.state, self.run.folder.checkpoints
        state.log_sizes = self.run.folder.log_sizes()
        variables = self.train_step.weights, self.train_step.optimizer_variables
        checkpoints.save(state.step, *variables, dataclasses.asdict(state))
        # The one before stays usable too, in case this one is ever damaged.
        checkpoints.keep_only(_needed(state) | _needed(self.saved))
        self.saved = dataclasses.replace(state)
        self.on_save()


def _needed(state: State) -> set[int]:
    return {state.step, state.best_step, *state.scheduled_checkpoints}


def mend_for_decoding(run: Prepared) -> str:
    size = run.info.settings.decoding.batch_size
    return f"lower --batch_size={size}, the sentences translated at once. {describe_saved(run)}"


def describe_saved(run: Prepared) -> str:
    steps = run.folder.checkpoints.steps()
    return f"The checkpoint of step {steps[-1]:,} is kept." if steps else "Nothing was saved yet."
