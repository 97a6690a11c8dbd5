"""A language as each ecosystem spells it in a path."""

import re

from t2t_keras.base.errors import UserError
from t2t_keras.config.sync import SyncConfig
from t2t_keras.text.languages import Language

_WITH_UNDERSCORE = re.compile(r"\.(po|properties|arb|ts)$|(^|/)_locales/")
_ANDROID = re.compile(r"(^|/)values(-[^/]*)?-\{lang\}")
_EARLIER_CODES = {"he": "iw", "id": "in", "yi": "ji"}  # Android and Java keep them.


def tags_of(config: SyncConfig) -> tuple[str, list[str]]:
    """Of the source and the targets, as the lock and the table spell them."""
    tags = []
    for name in [config.source_lang, *config.languages]:
        if not (language := language_spelled(name) or Language.of(name)):
            raise UserError(f"{name!r} is not a language: give a code such as de or pt-BR.")
        tags.append(language.tag)
    if tags[0] in tags[1:]:
        raise UserError(f"--target_lang has {tags[0]}, which is the source language: remove it.")
    return tags[0], list(dict.fromkeys(tags[1:]))


def spellings(tag: str, pattern: str) -> list[str]:
    """First the one for a new file, and then all others that a project may use already."""
    code, *subtags = tag.split("-")
    underscored = tag.replace("-", "_")
    android = "-r".join([code, *subtags])
    if any(len(subtag) != 2 for subtag in subtags):
        android = "+".join(["b", code, *subtags])
    gettext = re.sub(r"_Latn(.*)", r"\1@latin", underscored)
    if _ANDROID.search(pattern):
        usual = _EARLIER_CODES.get(code, code) + android.removeprefix(code)
        usual = android if android.startswith("b+") else usual
    elif _WITH_UNDERSCORE.search(pattern):
        usual = underscored
    else:
        usual = tag
    others = [tag, underscored, android, gettext, tag.lower(), underscored.lower()]
    return list(dict.fromkeys([usual, *others, _EARLIER_CODES.get(tag, tag)]))


def language_spelled(name: str) -> Language:
    """It is false for a name such as `api` or `night`."""
    tag = re.sub(r"-r(?=[A-Z]{2}$)", "-", name.removeprefix("b+").replace("+", "-"))
    is_tag = re.fullmatch(r"[a-z]{2,3}([-_]([A-Za-z]{2}|[A-Za-z]{4}|\d{3})){0,2}(@\w+)?", tag)
    return Language.of_locale(tag) if is_tag else Language()
