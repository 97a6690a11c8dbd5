"""Of .po and XLIFF catalogues in several languages, those that translate into the wanted one."""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple

from t2t_keras.base.errors import UserError
from t2t_keras.corpus.locating import Part
from t2t_keras.formats.registry import FORMATS, bilingual_format
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text.languages import Language, closeness

_LOCALE = re.compile(r"[a-z]{2,3}([-_][A-Z\d]\w+)?(@\w+)?")

log = logging.getLogger(__name__)


class Catalogue(NamedTuple):
    file: DataFile
    source: str  # A .po file seldom names it.
    target: str


def leave_out_other_languages(parts: list[Part], sides: Sides, dropped: Counter[str]) -> list[Part]:
    files = [part[0] for part in parts if len(part) == 1]
    catalogues = _catalogues(files, sides)
    if len({catalogue.target for catalogue in catalogues} - {""}) < 2:
        return parts
    if not sides.languages[1]:
        _refuse_several_languages(catalogues)
        return parts
    others = set(catalogues) - set(_wanted(catalogues, *sides.languages))
    if not any(catalogue.target for catalogue in others):
        return parts
    dropped["catalogues in other languages"] += len(others)
    notice = f"Left out {len(others):,} catalogues in other languages: {_targets(others)}."
    sides.say_once(notice, notice, is_warning=False)
    if unnamed := sorted(str(file) for file, _, target in others if not target):
        notice = (
            f"{len(unnamed):,} of them name no language, such as {unnamed[0]}: "
            "to read one, give its language in its header."
        )
        sides.say_once(notice, notice, is_warning=True)
    left_out = {(catalogue.file,) for catalogue in others}
    return [part for part in parts if part not in left_out]


def _catalogues(files: list[DataFile], sides: Sides) -> list[Catalogue]:
    """Those with a translation. The folder beats the header, as it does for gettext itself."""
    found = []
    for file in files:
        if not (declared_languages := FORMATS[bilingual_format(file)].languages):
            continue
        path = PurePath(str(file))
        folder = _locale(path.parent.parent.name) if path.parent.name == "LC_MESSAGES" else ""
        try:
            if file not in sides.declared:
                sides.declared[file] = declared_languages(file, sides.config.encoding)
        except UserError:
            if not folder:
                raise
            sides.declared[file] = "", ""  # The fault shows later, if this language is wanted.
        if declared := sides.declared[file]:
            found.append(Catalogue(file, declared[0], folder or declared[1]))
    named = [each._replace(target=each.target or _language_in_name(each.file)) for each in found]
    # A name such as my.po may be chance, but not beside another language.
    if len({catalogue.target for catalogue in named} - {""}) > 1:
        found = named
    sides.languages_by_path |= {file: target for file, _, target in found if target}
    return found


def _language_in_name(file: DataFile) -> str:
    """As in de.po, django.de.po or de/django.po."""
    last_word = PurePath(file.name).stem.rpartition(".")[2]
    return _locale(last_word) or _locale(PurePath(str(file)).parent.name)


def _locale(name: str) -> str:
    tag = Language.of_locale(name).label
    return tag if _LOCALE.fullmatch(name) and Language.of(tag) else ""


def _refuse_several_languages(catalogues: list[Catalogue]) -> None:
    # One that translates the other way is of the same two languages, and is turned when read.
    first_source = Language.of(catalogues[0].source).written
    languages = {
        Language.of(
            source if source and Language.of(target).written == first_source else target
        ).written
        for _, source, target in catalogues
    }
    if len(languages - {""}) > 1:
        raise UserError(
            f"The catalogues translate into {_targets(catalogues)}: choose one with --target_lang."
        )


def _wanted(catalogues: list[Catalogue], source: str, target: str) -> list[Catalogue]:
    # A msgid is taken to be English, so the way into English is another catalogue turned round.
    bare_targets = {each.target for each in catalogues if not each.source}
    has_source = bool(source) and any(closeness(source, label) for label in bare_targets)
    if has_source and not closeness("en", source):
        if closeness("en", target):
            source, target = target, source
        elif any(closeness(target, label) for label in bare_targets):
            raise UserError(
                f"There are catalogues for both {source} and {target}, but each translates its "
                "msgid texts: give the language of the msgids as --source_lang."
            )
    forward = [
        each
        for each in catalogues
        if closeness(target, each.target)
        and (not source or not each.source or closeness(source, each.source))
    ]
    backward = [
        each
        for each in catalogues
        if closeness(target, each.source) and (not source or closeness(source, each.target))
    ]
    if not forward and not backward:
        raise UserError(
            f"No catalogue translates {source or 'its source'} into {target}, only into "
            f"{_targets(catalogues)}: check --source_lang and --target_lang."
        )
    best = max((_fit(target, each.target) for each in forward), default=None)
    return [each for each in forward if _fit(target, each.target) == best] + backward


def _fit(wanted: str, label: str) -> tuple[bool, bool]:
    """`zh` takes each region that writes its usual script, and `pt_BR` takes `pt` only at need."""
    language = Language.of(wanted)
    is_exact = bool(language and language.variant) and closeness(wanted, label) == 2
    return Language.of(wanted).written == Language.of(label).written, is_exact


def _targets(catalogues: Iterable[Catalogue]) -> str:
    return ", ".join(sorted({catalogue.target for catalogue in catalogues} - {""}))
