"""What we tell a translator in the comments and notes of a bilingual file, one line a remark."""

import json
from collections.abc import Iterable, Mapping

from t2t_keras.text.segments import Translated, written

_OURS = "t2t-keras: "
_EARLIER = f"{_OURS}earlier translation"


def is_remark(line: str) -> bool:
    return line.lstrip().startswith(_OURS)


def keeps_earlier(remarks: Iterable[str]) -> bool:
    return any(remark.startswith(_EARLIER) for remark in remarks)


def are_reviewed(translations: Iterable[Translated]) -> bool:
    return all(each.is_reviewed for each in translations)


def renewed(remarks: Iterable[str], by_form: Mapping[str, Translated]) -> list[str]:
    """A message's remarks once these plural forms are written. A message without any has "".

    Warnings are about the text that they came with. An earlier translation stays until a review.
    """
    translations = by_form.values()
    lines = []
    if not are_reviewed(translations):
        flags = dict.fromkeys(flag for each in translations for flag in each.flags)
        lines = [_OURS + ", ".join(flags)] if flags else []
        lines += [remark for remark in remarks if remark.startswith(_EARLIER)]
    for form, each in by_form.items():
        if each.outdated:
            lines.append(earlier(written(each.outdated[0]), written(each.outdated[1]), form))
    return list(dict.fromkeys(lines))


def earlier(source: str, target: str, form: str = "") -> str:
    which = f" [{form}]" if form else ""
    origin = f" of {json.dumps(source, ensure_ascii=False)}" if source else ""
    return f"{_EARLIER}{which}{origin}: {json.dumps(target, ensure_ascii=False)}"
