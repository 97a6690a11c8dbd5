"""After the last step: the final weights, their test score and their export."""

import contextlib
import dataclasses
import logging
from pathlib import Path

from t2t_keras.decoding.translator import Translator
from t2t_keras.evaluation.perplexity import CrossEntropy, perplexity
from t2t_keras.evaluation.scores import score
from t2t_keras.serving.export import can_export, export_saved_model
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.training.preparation import Prepared, digest_pairs
from t2t_keras.training.state import State
from t2t_keras.training.summaries import Summaries

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Result:
    model_dir: str
    corpus: str
    step: int
    test_bleu: float
    test_chrf: float
    test_loss: float
    signature: str
    export: str | None  # The version's folder. None with --noexport, or without TF Text.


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
    }
    exporting = settings.export and can_export()
    if (earlier := folder.result()) and earlier["asked"] == asked:
        result = Result(**earlier["result"] | {"model_dir": settings.model_dir})
        if Path(result.export).is_dir() if result.export else not exporting:
            return result

    weights, used = folder.checkpoints.average(steps)
    listed = ", ".join(map(str, used))
    log.info(f"Testing the {'mean of steps' if len(used) > 1 else 'weights of step'} {listed}.")
    trained = TrainedModel(
        run.info.model_info(state.step, state.seconds), run.vocabularies, weights
    )
    folder.write_final(trained)
    result = _test(run, trained)
    folder.rewind_logs(state.log_sizes)
    with contextlib.closing(Summaries(folder)) as summaries:
        names = ("test_bleu", "test_chrf", "test_loss")
        summaries.row(state.step, {name: getattr(result, name) for name in names})
    trained = dataclasses.replace(trained, info=_with_scores(trained.info, result, run))
    folder.describe_final(trained.info)
    if exporting:
        version = export_saved_model(trained, Path(settings.export_dir))
        result = dataclasses.replace(result, export=str(version))
    folder.write_result({"asked": asked, "result": dataclasses.asdict(result)})
    return result


def _final_steps(run: Prepared, state: State) -> list[int]:
    config = run.info.settings.training
    if config.patience and state.best_step:
        return [state.best_step]
    return sorted({*state.scheduled_checkpoints, state.step})[-config.average_checkpoints :]


def _with_scores(info: ModelInfo, result: Result, run: Prepared) -> ModelInfo:
    scores = {
        "bleu": result.test_bleu,
        "chrf": result.test_chrf,
        "perplexity": perplexity(result.test_loss),
    }
    scored_on = (
        f"On the run's {len(run.texts.test):,} test pairs, with beam {info.decoding.beam_size} and "
        f"alpha {info.decoding.alpha:g}. Signature: {result.signature}"
    )
    history = dataclasses.replace(info.history, scores=scores, scored_on=scored_on)
    return dataclasses.replace(info, history=history)


def _test(run: Prepared, trained: TrainedModel) -> Result:
    translator = Translator(trained)
    sources, references = map(list, zip(*run.texts.test, strict=True))
    translations = [best.text for best, *_ in translator.stream(sources, warn=False)]
    scores = score(translations, [references], trained.info.target_lang)
    return Result(
        model_dir=run.info.settings.model_dir,
        corpus=run.texts.name,
        step=trained.info.step,
        test_bleu=scores.bleu,
        test_chrf=scores.chrf,
        test_loss=CrossEntropy(translator)(run.texts.test),
        signature=scores.signature,
        export=None,
    )
