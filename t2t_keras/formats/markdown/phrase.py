"""The text of one block as a segment with codes, and a translation of it as Markdown again."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from markdown_it.token import Token

from t2t_keras.formats.document import Edit, edited
from t2t_keras.formats.markdown import escaping, inline, values
from t2t_keras.formats.markdown.tags import Tag
from t2t_keras.formats.markdown.values import Value
from t2t_keras.text.segments import Code, Role, Segment, joined, with_own_codes
from t2t_keras.text.tags import Nesting

FIELD = re.compile(r":[^\s:][^:\n]{0,60}:\s")  # Of a list of fields, or an icon before a text.
_LEADING = re.compile(rf"\[[ xX]\](?:\s|$)|{FIELD.pattern}")
# Others are escaped in one place, as the point of "1\." is.
_ESCAPED_ON_PURPOSE = frozenset("$%&:<=>@[]^{|}~")
_BETWEEN_PAIRS = [(Role.CLOSE, True), (Role.OPEN, True)]
_HAS_SYNTAX = re.compile(r"[\n$&*+:<=\[\\^_`{~]")


class Syntax(NamedTuple):
    """The node of a code: where it is written, and the prose that it holds."""

    start: int = 0
    end: int = 0
    values: Sequence[Value] = ()
    emphasis: str = ""  # As a tag of HTML.
    needs_partner: bool = False  # If that is in another block, no sentence goes on past it.


class Phrase:
    def __init__(self, text: str, context: inline.Context, reserved: str = "") -> None:
        """`reserved` has the signs that would end the block, as | ends a cell."""
        self.text, self.context = text, context
        # The author had a reason to escape a sign, so it is escaped in the translation too.
        self.spellings = {sign: escaping.spelling(sign) for sign in reserved}
        self.segment = self._read() if _HAS_SYNTAX.search(text) else joined([text])

    @property
    def codes(self) -> list[Code]:
        return [item for item in self.segment if isinstance(item, Code)]

    @property
    def values(self) -> list[Value]:
        return [value for code in self.codes for value in code.node.values]

    def shape(self) -> list[str]:
        """Its codes without their prose, which is what a translation has to keep."""
        shapes = (
            code.node.emphasis
            or edited(code.text, [(x.start, x.end, "") for x in code.node.values])
            for code in self.codes
        )
        return sorted(filter(None, ("".join(shape.split()) for shape in shapes)))

    def edits(
        self, segment: Segment | None, new_values: Sequence[Segment | None], starts_line: bool
    ) -> list[Edit]:
        """What is None stays as it is written."""
        remaining = iter(new_values)
        filled = {}
        for code in self.codes:
            pairs = [(value, next(remaining)) for value in code.node.values]
            if edits := [(x.start, x.end, x.spell(new)) for x, new in pairs if new is not None]:
                filled[code.node.start] = edited(code.text, edits)

        def fill(item: str | Code) -> str | Code:
            if isinstance(item, str) or not item.node.values:
                return item
            return Code(item.role, filled.get(item.node.start, item.text), item.node)

        if segment is not None:
            new = [fill(item) for item in with_own_codes(segment)]
            return [(0, len(self.text), self.spell(new, starts_line))]
        codes = (fill(code) for code in self.codes if code.node.end and filled)
        return [(x.node.start, x.node.end, x.text) for x in codes if isinstance(x, Code)]

    def spell(self, segment: Segment, starts_line: bool = False) -> str:
        """The plainest spelling that is read with the same codes and the same text."""
        segment = with_own_codes(segment)
        expected = self.shape(), _signs(segment)
        spellings = dict(self.spellings)
        if "$" not in _signs(self.segment):  # Some sites take any two for the ends of a formula.
            spellings.setdefault("$", escaping.spelling("$"))
        for text in escaping.attempts(segment, spellings, starts_line):
            again = Phrase(text, self.context)
            if (again.shape(), _signs(again.segment)) == expected:
                break
        return text

    def _read(self) -> Segment:
        nesting = Nesting(is_html=True)
        text = self.text
        if leading := _LEADING.match(text):
            nesting.items.append(Code(Role.BREAK, leading[0], Syntax()))
            text = " " * leading.end() + text[leading.end() :]
        tokens = inline.parse(text, self.context)
        if leading:
            tokens[0].content = tokens[0].content[leading.end() :]
        for token in tokens:
            self._add(token, nesting)
        segment = joined(nesting.items)
        for code in segment:
            if isinstance(code, Code) and code.role is Role.LONE and code.node.needs_partner:
                code.role = Role.BREAK
        return joined(_with_lines_joined(segment))

    def _add(self, token: Token, nesting: Nesting) -> None:
        items = nesting.items
        if token.type == "text":
            items += joined([token.content])
        elif token.type == "text_special":
            items.append(self._special(token))
        elif token.type.endswith("break"):
            line_end = re.search(r"\n[ \t]*|$", self.text)
            assert line_end
            if token.type == "softbreak":
                items.append(Code(Role.SPACE, line_end[0], Syntax()))
            else:
                items.append(Code(Role.BREAK, "  " + line_end[0], Syntax()))
        elif not token.map:
            tag = f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>"
            code = Code(Role.LONE, token.markup, Syntax(emphasis=tag, needs_partner=True))
            nesting.add(code, f"markdown {token.tag}", token.nesting < 0)
        elif token.type == "tag":
            self._add_tag(token, token.meta["tag"], nesting)
        elif token.nesting:
            nesting.add(self._code(token, Role.LONE), f"markdown {token.type}", token.nesting < 0)
        else:
            items.append(self._code(token, Role.LONE if token.type == "footnote" else Role.WORD))

    def _special(self, token: Token) -> str | Code:
        """An entity, or a sign after a backslash."""
        if token.content.isspace():
            return Code(Role.SPACE, token.markup, Syntax())
        if token.content in _ESCAPED_ON_PURPOSE:
            self.spellings[token.content] = token.markup
        return token.content

    def _add_tag(self, token: Token, tag: Tag, nesting: Nesting) -> None:
        code, items = self._code(token, Role.LONE), nesting.items
        if tag.kind in ("element", "shortcode"):
            is_html = tag.kind == "element" and not tag.is_component
            code.node = code.node._replace(needs_partner=tag.is_paired and not is_html)
            nesting.add(code, tag.name if is_html else f"{tag.kind} {tag.name}", tag.closes)
            if (whole := items[-1]) is not code and isinstance(whole, Code):  # As <code> is.
                whole.node = Syntax(whole.node.start, code.node.end)
                whole.text = self.text[whole.node.start : whole.node.end]
            return
        is_attributes = inline.ATTRIBUTE_LIST.fullmatch(code.text)
        if is_attributes and items and isinstance(last := items[-1], Code) and last.node.emphasis:
            last.text += code.text
            last.node = last.node._replace(emphasis=last.node.emphasis + code.text)
            return
        if tag.kind == "comment":
            code.role = Role.BREAK if tag.end == len(self.text) else Role.POINT
        else:
            code.role = Role.BREAK if is_attributes or tag.is_paired else Role.WORD
        items.append(code)

    def _code(self, token: Token, role: Role) -> Code:
        start, end = token.map or (0, 0)
        text = self.text[start:end]
        found: Iterable[Value] = ()
        if token.type == "image":
            label = token.meta["label"]
            text = f"![{label}{_link_end(text[len(label) + 2 :], label, self.context)}"
            inner = Phrase(label, self.context, reserved="[]|")
            found = [Value(2, 2 + len(label), inner.segment, inner.spell)]
            found += (x for x in values.of_link(text) if x.start > len(label) + 2)
        elif token.type == "link" and token.nesting < 0:
            text = _link_end(text, token.content, self.context)
            found = values.of_link(text)
        elif token.type == "role":
            found = values.of_role(text)
        elif token.type == "tag":
            has_attributes = token.meta["tag"].name or inline.ATTRIBUTE_LIST.match(text)
            found = values.of_tag(text) if has_attributes else ()
        if token.type != "tag":
            found = [*found, *values.of_attribute_list(text)]
        return Code(role, text, Syntax(start, end, list(found), needs_partner=bool(token.nesting)))


def _link_end(end: str, label: str, context: inline.Context) -> str:
    """A link whose text is also its reference needs that spelt out, once the text changes."""
    label = " ".join(label.split())
    if label.lower().upper() not in context.references:
        return end
    return re.sub(r"^\](?:\[\])?(?![(\[])", lambda _: f"][{label}]", end)


def _with_lines_joined(segment: Segment) -> Iterator[str | Code]:
    """A wrapped line's end is a space. Beside a block's tag it stays, as a site may need it."""
    for before, item, after in zip(["", *segment], segment, [*segment[1:], ""], strict=False):
        if isinstance(item, str) or item.role is not Role.SPACE or "\n" not in item.text:
            yield item
            continue
        codes = [each for each in (before, after) if isinstance(each, Code)]
        is_between_pairs = [(x.role, x.text[:1] in "<{") for x in codes] == _BETWEEN_PAIRS
        is_kept = is_between_pairs or any(each.role is Role.BREAK for each in codes)
        yield Code(Role.BREAK, item.text, item.node) if is_kept else " "


def _signs(segment: Segment) -> list[str]:
    """The signs of its text, which is all that a parser could take for syntax."""
    return [sign for x in segment if isinstance(x, str) for sign in x if sign in string.punctuation]
