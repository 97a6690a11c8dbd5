"""Messages that a program fills in, in which a sign such as % or { has to be written twice."""

import re
from typing import NamedTuple

from t2t_keras.text.placeholders import FORMAT
from t2t_keras.text.segments import Code, Role, Segment, joined, written


class Syntax(NamedTuple):
    placeholder: re.Pattern[str]  # It also matches a doubled sign, and has no groups.
    signs: str

    def accepts(self, text: str) -> bool:
        """Whether the program could fill it in. If not, it is shown as it stands."""
        return not re.search(f"[{self.signs}]", self.placeholder.sub("", text))

    def marked(self, segment: Segment) -> Segment:
        """With a code for each placeholder that `text/parsing.py` would not find whole."""
        items: Segment = []
        for item in segment:
            if isinstance(item, Code):
                items.append(item)
                continue
            # An address is found whole, with any %20b in it.
            for number, part in enumerate(re.split(rf"(://\S+|{self.placeholder.pattern})", item)):
                is_unknown = number % 2 and part[0] in self.signs and not FORMAT.fullmatch(part)
                items.append(Code(Role.WORD, part) if is_unknown else part)
        return joined(items)

    def with_strays_doubled(self, translation: Segment, original: str) -> Segment:
        """A sign that is in none of the original's placeholders would make the program fail."""
        known = sorted(set(self.placeholder.findall(original)), key=len, reverse=True)
        pattern = "|".join([*map(re.escape, known), f"([{self.signs}])"])

        def doubled(item: str | Code) -> str | Code:
            if isinstance(item, Code) and item.node is not None:
                return item
            return re.sub(pattern, r"\g<0>\1", written([item]))

        return joined(map(doubled, translation))

    def escaped_like(self, translation: Segment, original: str) -> Segment:
        """Only an original with a placeholder and no stray sign is surely filled in."""
        is_format = self.placeholder.search(original) and self.accepts(original)
        return self.with_strays_doubled(translation, original) if is_format else translation


_JAVA = r"%(?:\d+\$|<)?[-#+0,(]*\d*(?:\.\d+)?(?:[tT][a-zA-Z]|[bBhHsScCdoxXeEfgGaAn])"
# That of java.util.Formatter, but not the German "5%ige".
JAVA = Syntax(re.compile(rf"%%|(?<!\d){_JAVA}|{_JAVA}(?![a-z])"), "%")
_VARIABLE = r"%(?:\d+\$)?#@\w+@|%arg\b"  # A plural, and its count in a string catalogue.
_APPLE = r"%(?:\d+\$)?[-+#0']*\d*(?:\.\d+)?(?:hh?|ll?|[qLzjt])?[@dDiuUxXoOfFeEgGcCsSpaA]"
APPLE = Syntax(re.compile(f"%%|{_VARIABLE}|{_APPLE}"), "%")
