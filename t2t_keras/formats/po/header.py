"""A catalogue's header: its languages, its charset and its plural rule."""

import re

from t2t_keras.formats.document import Source
from t2t_keras.formats.plural_rules import Plurals, gettext_rule, plurals_by
from t2t_keras.text.languages import Language

MOST_FORMS = 10


def languages_of(header: str) -> tuple[str, str]:
    """Of the source and the target."""
    fields = dict(re.findall(r"^(X-Source-Language|Language): *([\w@-]+)", header, re.MULTILINE))
    source, target = fields.get("X-Source-Language", ""), fields.get("Language", "")
    return Language.of_locale(source).label, Language.of_locale(target).label


def plurals_of(header: str) -> Plurals | None:
    try:
        return plurals_by(header)
    except ValueError:
        return None


def header_for(source: Source, header: str, has_translations: bool) -> str:
    """With the target's language and plural rule, in UTF-8. What is right already stays."""
    declared = languages_of(header)[1]
    # Only a translation shows that the header is true: templates name any language.
    if has_translations:
        source.refuse_other_target(declared)
    is_new_language = bool(source.target_tag) and (source.is_other_target(declared) or not declared)
    if is_new_language:
        header = _with_field(header, "Language", source.target_tag.replace("-", "_"))
    if is_new_language and not has_translations or not _has_sound_rule(header):
        header = _with_field(header, "Plural-Forms", gettext_rule(languages_of(header)[1]))
    if "charset=utf-8" not in _field(header, "Content-Type").lower():
        header = _with_field(header, "Content-Type", "text/plain; charset=UTF-8")
    return header


def _has_sound_rule(header: str) -> bool:
    plurals = plurals_of(header)
    return plurals is not None and max(plurals.form_of) < plurals.forms <= MOST_FORMS


def _field(header: str, name: str) -> str:
    found = re.search(rf"^{name}:(.*)", header, re.MULTILINE)
    return found[1].strip() if found else ""


def _with_field(header: str, name: str, value: str) -> str:
    new, count = re.subn(rf"(?m)^{name}:.*", lambda _: f"{name}: {value}", header)
    if count:
        return new
    lines = [header.removesuffix("\n")] if header else []
    return "\n".join([*lines, f"{name}: {value}\n"])
