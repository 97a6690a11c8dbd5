"""A message's lines with new translations. Those that say the same stay, so a diff is small."""

import itertools
import re
from collections.abc import Mapping, Sequence

from t2t_keras.formats import remarks
from t2t_keras.formats.po.syntax import Message, comment_in, wrapped
from t2t_keras.text.segments import Translated


def with_targets(message: Message, lines: Sequence[str], targets: Mapping[str, str]) -> list[str]:
    """`lines` are the message's own, without its comments. Only an empty form is ever dropped."""
    spans = message.lines.values()
    shares_lines = any(first <= last for (_, last), (first, _) in itertools.pairwise(spans))
    sources = {key: text for key, text in message.strings.items() if key not in message.targets}
    others = {key: text for key, text in message.targets.items() if text and key not in targets}
    result: list[str] = []
    for keyword, text in {**sources, **targets, **others}.items():
        if shares_lines or message.strings.get(keyword) != text:
            result += wrapped(keyword, text)
        else:
            first, last = (number - message.first_line for number in message.lines[keyword])
            result += lines[first : last + 1]
    return result + [comment_in(x) for x in lines if x not in result and comment_in(x)]


def with_marks(
    comments: Sequence[str],
    by_form: Mapping[str, Translated],
    previous: Mapping[str, str],
    more_remarks: Sequence[str],
) -> list[str]:
    """A message's comments, in gettext's order. `previous` has its earlier sources, if any."""
    ours = [line.strip()[1:].strip() for line in comments if _is_ours(line)]
    ours = list(dict.fromkeys([*remarks.renewed(ours, by_form), *more_remarks]))
    lines = [line for line in comments if not _is_ours(line)]
    at = next((n for n, line in enumerate(lines) if _kind(line) not in ("#", "")), len(lines))
    lines[at:at] = [f"# {remark}" for remark in ours]
    is_reviewed = remarks.are_reviewed(by_form.values())
    if is_reviewed or previous or not remarks.keeps_earlier(ours):
        lines = [line for line in lines if _kind(line) != "#|"]
    if is_reviewed:
        return [rest for line in lines if (rest := _without_fuzzy(line)) is not None]
    earlier = [f"#| {line}" for each in previous.items() for line in wrapped(*each)]
    return _with_fuzzy(lines + earlier)


def _kind(comment: str) -> str:
    found = re.match(r"\s*(#[.:,!|]?)", comment)
    return found[1] if found else ""


def _is_ours(comment: str) -> bool:
    return _kind(comment) == "#" and remarks.is_remark(comment.strip()[1:])


def _flags(comment: str) -> list[str]:
    is_flags = _kind(comment) in ("#,", "#!")
    return re.findall(r"[^,\s]+", comment.strip()[2:]) if is_flags else []


def _with_fuzzy(comments: list[str]) -> list[str]:
    if any("fuzzy" in _flags(line) for line in comments):
        return comments
    kinds = [*map(_kind, comments), "#|"]
    if "#," in kinds:
        at = kinds.index("#,")
        return [*comments[:at], "#, fuzzy," + comments[at].strip()[2:], *comments[at + 1 :]]
    at = kinds.index("#|")
    return [*comments[:at], "#, fuzzy", *comments[at:]]


def _without_fuzzy(comment: str) -> str | None:
    """None if nothing is left of the line."""
    if "fuzzy" not in _flags(comment):
        return comment
    rest = re.sub(r"(?<![^,\s!])fuzzy(?![^,\s]),?\s*", "", comment).rstrip(", ")
    return rest if _flags(rest) else None
