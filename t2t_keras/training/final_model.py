"""After the last step: the final weights, their test score and their export."""

import contextlib
import dataclasses
import logging
from pathlib import Path
from typing import Any

from t2t_keras.base.plugins import BUILT_IN
from t2t_keras.base.ram import release_memory
from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.tasks import label
from t2t_keras.evaluation.perplexity import perplexity
from t2t_keras.evaluation.scores import tokenized_bleu
from t2t_keras.export.saved_model import can_export, export_saved_model
from t2t_keras.storage.runs import Result
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.training.fine_tuning import beside_parent, blended, warn_if_worse
from t2t_keras.training.setup import Prepared, digest_pairs
from t2t_keras.training.state import State
from t2t_keras.training.summaries import Summaries
from t2t_keras.training.validation import Trial

log = logging.getLogger(__name__)


def finish(run: Prepared, state: State) -> Result:
    """Does nothing twice: a run that has ended in this way gives the same result again."""
    settings, folder = run.info.settings, run.folder
    steps = _final_steps(run, state)
    asked = {
        "steps": [*steps, state.step],
        "decoding": settings.decoding.to_dict(),
        "test": digest_pairs(run.texts.test),
        "export_dir": settings.export_dir,
        "notes": list(settings.card_note),
        "blend": settings.training.blend,
        "metric": settings.training.metric,
    }
    exporting = settings.export and can_export()
    if (earlier := folder.result()) and _asks_the_same(earlier["asked"], asked):
        result = Result(**earlier["result"] | {"model_dir": settings.model_dir})
        if Path(result.export).is_dir() if result.export else not exporting:
            warn_if_worse(result, run)
            return result

    weights, used = folder.checkpoints.average(steps)
    listed = ", ".join(map(str, used))
    log.info(f"Testing the {'mean of steps' if len(used) > 1 else 'weights of step'} {listed}.")
    trained = TrainedModel(
        run.info.model_info(state.step, state.seconds), run.vocabularies, weights
    )
    del weights  # So that the blend takes their place in memory.
    trained, share = blended(run, trained)
    trained = folder.write_final(trained)
    release_memory()
    is_best = used == [state.best_step] and share in (None, 1)
    result = dataclasses.replace(_test(run, trained), blend=share)
    result = beside_parent(result, run, state, trained, is_best)
    folder.rewind_logs(state.log_sizes)
    with contextlib.closing(Summaries(folder)) as summaries:
        scores = result.scores | {"loss": result.test_loss}
        for key, own in result.directions.items():
            scores |= {f"{name}_{key}": value for name, value in own.items()}
        summaries.row(state.step, {f"test_{name}": value for name, value in scores.items()})
    trained = dataclasses.replace(trained, info=_with_scores(trained.info, result, run))
    folder.describe_final(trained.info)
    run.translators.release()
    if exporting:
        release_memory()
        version = export_saved_model(trained, Path(settings.export_dir))
        result = dataclasses.replace(result, export=str(version))
    folder.write_result({"asked": asked, "result": dataclasses.asdict(result)})
    warn_if_worse(result, run)
    return result


def _asks_the_same(stored: dict[str, Any], asked: dict[str, Any]) -> bool:
    """Earlier releases stored fewer settings, and the others then had their defaults."""
    if not isinstance(stored.get("decoding"), dict):
        return False
    decoding = DecodingConfig().to_dict() | stored["decoding"]
    # Before there was a blend, split_sentences was false where it is now unset.
    is_unset = "blend" not in stored and asked["decoding"]["split_sentences"] is None
    if is_unset and not decoding["split_sentences"]:
        decoding["split_sentences"] = None
    return {"notes": [], "blend": None, "metric": ""} | stored | {"decoding": decoding} == asked


def _final_steps(run: Prepared, state: State) -> list[int]:
    config = run.info.settings.training
    if state.chosen_step == state.step:
        return [state.step]
    if config.patience and state.best_step:
        return [state.best_step]
    return sorted({*state.scheduled_checkpoints, state.step})[-config.average_checkpoints :]


def _with_scores(info: ModelInfo, result: Result, run: Prepared) -> ModelInfo:
    split = "dev" if run.info.settings.data.test_on_dev else "test"
    scored_on = (
        f"On the run's {len(run.texts.test):,} {split} pairs, with beam {info.decoding.beam_size} "
        f"and alpha {info.decoding.alpha:g}. Signature: {result.signature}"
    )
    if parent := result.parent_scores:
        listed = " and ".join(f"{label(name)} {value:.2f}" for name, value in parent.items())
        scored_on = f"Its base model scores {listed}. {scored_on}"
    if result.blend not in (None, 1):
        scored_on = f"{result.blend:.0%} of each weight is the fine-tuned one's. {scored_on}"
    scores = result.scores | {"perplexity": perplexity(result.test_loss)}
    for key, own in result.directions.items():
        scores |= {f"{label(name)}, {key}": value for name, value in own.items()}
    history = dataclasses.replace(info.history, scores=scores, scored_on=scored_on)
    return dataclasses.replace(info, history=history)


def _test(run: Prepared, trained: TrainedModel) -> Result:
    trial = Trial(run.translators.of(trained), [each.test for each in run.texts.held])
    run.folder.write_outputs(trial.outputs())
    scores, signature, directions = trial.final_scores(run.info.settings.metric)
    info, (_, references, outputs) = trained.info, trial.outputs()
    is_as_in_paper = "bleu" in scores and not (info.decoding.protect or directions)
    return Result(
        model_dir=run.info.settings.model_dir,
        corpus=run.texts.name,
        step=trained.info.step,
        test_bleu=scores.get("bleu"),
        test_chrf=scores.get("chrf"),
        test_f1=scores.get("f1"),
        test_tokenized_bleu=(
            tokenized_bleu(outputs, [references], info.target_lang) if is_as_in_paper else None
        ),
        test_loss=trial.cross_entropy(),
        signature=signature,
        export=None,
        directions=directions,
        test_plugged_in={name: scores[name] for name in scores.keys() - BUILT_IN["metric"]},
    )
