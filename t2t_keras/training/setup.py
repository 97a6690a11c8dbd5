"""Before the first step: the data, and a run folder that is new or matches what is asked."""

import dataclasses
import hashlib
import json
import logging
import uuid
from pathlib import Path
from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.base.plugins import plugged_in
from t2t_keras.config.data import DataConfig
from t2t_keras.config.run import RunConfig
from t2t_keras.corpus.pairs import Pair
from t2t_keras.corpus.texts import READING_VERSION
from t2t_keras.model.costs import count_parameters
from t2t_keras.model.weights import Weights
from t2t_keras.storage.changes import Change, changes_on_resuming, describe
from t2t_keras.storage.runs import CorpusInfo, RunFolder, RunInfo
from t2t_keras.training.architecture import (
    FREE_SETTINGS,
    is_frozen,
    with_free_settings,
    with_vocabularies,
)
from t2t_keras.training.data.encoding import prepare_mixture, reused_vocabularies
from t2t_keras.training.data.mixture import Mixture
from t2t_keras.training.data.records import MixedRecords
from t2t_keras.training.data.resegmenting import check_subword_dropout
from t2t_keras.training.data.sets import gather
from t2t_keras.training.settings import resolve
from t2t_keras.training.start import Start
from t2t_keras.training.state import State
from t2t_keras.training.validation import Translators
from t2t_keras.vocabulary.vocabulary import Vocabularies

# Besides the model's shape, these decide what the ids and the place in the data mean.
FIXED_DATA_SETTINGS = ("task", "vocab_size", "vocabulary", "max_length")

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Prepared:
    folder: RunFolder
    info: RunInfo
    texts: Mixture
    vocabularies: Vocabularies
    records: MixedRecords
    initial_weights: Weights = dataclasses.field(default_factory=dict)
    translators: Translators = dataclasses.field(default_factory=Translators)


def prepare(request: RunConfig, folder: RunFolder) -> Prepared:
    """For the chief. A folder without a checkpoint has nothing to lose, and starts anew."""
    if folder.checkpoints.steps():
        return _resume(request, folder)
    config, parent = resolve(request)
    start = Start(config, parent)
    texts = gather(config, folder, by_file=bool(config.init_from))
    vocabularies = start.vocabularies(texts)
    check_subword_dropout(config.training, vocabularies)
    records = prepare_mixture(texts, vocabularies, config.data, [*start.directions.values()])
    weights = start.weights()
    architecture = with_vocabularies(start.plan, vocabularies)
    info = RunInfo(
        settings=config,
        architecture=architecture,
        parameters=count_parameters(architecture),
        corpus=_describe(texts),
        started_from=start.origin,
        published=start.history.published,
        licence=start.history.licence,
        inherited_notes=start.history.notes,
        began_in=str(folder.path.resolve()),
        run_id=uuid.uuid4().hex,
        directions=start.directions,
        spelled_in_bytes=start.spelled_in_bytes(texts, vocabularies),
        holds_out_files=bool(config.init_from),
    )
    folder.describe(info, vocabularies)
    tuned = {name: each for name, each in weights.items() if not is_frozen(name, config.model)}
    folder.write_base(tuned if config.init_from else {})
    return Prepared(folder, info, texts, vocabularies, records, weights)


def follow(request: RunConfig, folder: RunFolder) -> Prepared:
    """For the other workers, once the chief is done. A shared cache then has everything."""
    if not folder.exists():
        raise UserError(
            f"This worker cannot see the run in {folder.path}: put --model_dir on a file system "
            "that all workers share."
        )
    info, vocabularies = folder.info(), folder.vocabularies()
    is_resumed = bool(folder.checkpoints.steps())
    config, parent = resolve(request, info.settings if is_resumed else None)
    _refuse(_changes(info.settings.training.to_dict(), config.training.to_dict()), folder)
    texts = gather(config, folder, info.holds_out_files)
    _refuse(_corpus_changes(info, config, texts), folder)
    records = prepare_mixture(texts, vocabularies, info.settings.data, [*info.directions.values()])
    weights = {} if is_resumed else Start(config, parent).weights()
    return Prepared(folder, info, texts, vocabularies, records, weights)


def _resume(request: RunConfig, folder: RunFolder) -> Prepared:
    earlier, vocabularies = folder.info(), folder.vocabularies()
    _refuse_another_parent(request, earlier, folder)
    config = resolve(request, earlier.settings).config
    _refuse(_changes(_fixed_settings(earlier.settings), _fixed_settings(config)), folder)
    _refuse(_new_helpers(earlier.settings, config), folder)
    _refuse(_new_vocabulary(earlier.settings.data, config.data, vocabularies), folder)
    check_subword_dropout(config.training, vocabularies)
    if config.training.blend not in (None, 1) and not folder.base.exists():
        raise UserError(f"{folder.path} keeps no base model to blend with: remove --blend.")
    texts = gather(config, folder, earlier.holds_out_files)
    corpus_changes = _corpus_changes(earlier, config, texts)
    if not _is_only_read_anew(earlier, config, texts):
        _refuse(corpus_changes, folder)
    records = prepare_mixture(texts, vocabularies, config.data, [*earlier.directions.values()])
    step = folder.checkpoints.newest(state_kind=State).step
    folder.checkpoints.set_aside_after(step)
    kept, added = changes_on_resuming(earlier.changes, earlier.settings, config, step)
    if corpus_changes:
        added.append(Change(step=step, note=_describe_new_reading(earlier.corpus, texts)))
    for change in added:
        log.warning(f"The run changes. {change}.")
    info = dataclasses.replace(
        earlier,
        settings=config,
        architecture=with_free_settings(earlier.architecture, config.model),
        corpus=_describe(texts),
        changes=(*kept, *added),
        began_in=earlier.began_in or str(Path(earlier.settings.model_dir).resolve()),
        run_id=earlier.run_id or uuid.uuid4().hex,
    )
    folder.describe(info)
    return Prepared(folder, info, texts, vocabularies, records)


def _refuse_another_parent(config: RunConfig, earlier: RunInfo, folder: RunFolder) -> None:
    """Resuming would pass over a new --init_from, and train on where it should begin anew."""
    old, new = earlier.settings.init_from, config.init_from
    if new and Path(new).expanduser().resolve() == folder.path.resolve():
        raise UserError(
            f"--init_from={new} is this run's own folder: give a new --model_dir, or remove "
            "--init_from to resume."
        )
    # By name alone, as a parent may have moved.
    if new and Path(new).expanduser().resolve().name != Path(old).expanduser().resolve().name:
        _refuse([describe("init_from", old, new)], folder)


def _fixed_settings(config: RunConfig) -> dict[str, Any]:
    data = {name: getattr(config.data, name) for name in FIXED_DATA_SETTINGS}
    model = {k: v for k, v in config.model.to_dict().items() if k not in FREE_SETTINGS}
    kernel = dict(plugged_in(config.model)).get("attention", "built in")
    pairs = ",".join(each.name for each in config.data.directions)
    return data | model | {"attention": kernel, "language_pairs": pairs, "prefix": config.prefix}


def _new_helpers(old: RunConfig, new: RunConfig) -> list[str]:
    """They would change the pairs, which shows only after hours of translating."""
    flags = ("scorer", "teacher", "back_translator")
    added = [flag for flag in flags if getattr(new.data, flag) and not getattr(old.data, flag)]
    return [describe(flag, "", getattr(new.data, flag)) for flag in added]


def _new_vocabulary(old: DataConfig, new: DataConfig, own: Vocabularies) -> list[str]:
    """The folder that a run took its vocabulary from may have moved, or be gone."""
    if new.vocab_from in ("", old.vocab_from):
        return []
    is_same = [each.model for each in reused_vocabularies(new)] == [each.model for each in own]
    return [] if is_same else [describe("vocab_from", old.vocab_from, new.vocab_from)]


def _changes(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [describe(name, old[name], new[name]) for name in new if old[name] != new[name]]


def _corpus_changes(earlier: RunInfo, config: RunConfig, texts: Mixture) -> list[str]:
    old, new = earlier.corpus, _describe(texts)
    if old.train_digest != new.train_digest:
        what = (
            f"the training pairs were {old.pairs:,} from {old.name} "
            f"and are {new.pairs:,} others from {new.name}"
        )
    elif old.dev_digest != new.dev_digest:
        what = "the dev set differs"
    else:
        return []
    return [what, *_changes(_data_flags(earlier.settings), _data_flags(config))]


def _data_flags(config: RunConfig) -> dict[str, Any]:
    """Those that choose among the pairs of the files."""
    flags = {k: v for k, v in config.data.to_dict().items() if not k.endswith(("_data", "_dir"))}
    del flags["test_on_dev"], flags["train_with_masks"]
    return flags


def _is_only_read_anew(earlier: RunInfo, config: RunConfig, texts: Mixture) -> bool:
    """Whether the same files under the same flags may give other pairs since the run began."""
    if earlier.corpus.reading_version >= READING_VERSION or not texts.reading_changes:
        return False
    old, new = _data_flags(earlier.settings), _data_flags(config)
    # Today's readers may ask for one of these, where the earlier ones guessed.
    new |= {name: "" for name in ("source_lang", "target_lang", "encoding") if not old[name]}
    return old == new and _file_names(earlier.settings) == _file_names(config)


def _file_names(config: RunConfig) -> list[list[str]]:
    """Without their folders, as the data may have moved."""
    splits = config.data.train_data, config.data.dev_data
    return [[Path(file).name for each in split for file in each.split(",")] for split in splits]


def _describe_new_reading(old: CorpusInfo, texts: Mixture) -> str:
    dev = ", and the dev set differs" * (old.dev_digest != digest_pairs(texts.dev))
    return (
        f"this release reads {texts.name} differently ({texts.reading_changes}), so the training "
        f"pairs were {old.pairs:,} and are {texts.count:,}{dev}"
    )


def _refuse(changes: list[str], folder: RunFolder) -> None:
    if changes:
        raise UserError(
            f"{folder.path} holds another run: {'; '.join(changes)}. Undo that, or give a new "
            f"--model_dir (with --init_from={folder.path} to build on this one)."
        )


def _describe(texts: Mixture) -> CorpusInfo:
    return CorpusInfo(
        name=texts.name,
        pairs=texts.count,
        languages=texts.languages,
        train_digest=texts.digest,
        dev_digest=digest_pairs(texts.dev),
        reading_version=READING_VERSION,
    )


def digest_pairs(pairs: list[Pair]) -> str:
    return hashlib.sha256(json.dumps(sorted(pairs)).encode()).hexdigest()
