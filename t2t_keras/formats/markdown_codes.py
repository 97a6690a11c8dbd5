"""Markdown's inline syntax as codes that keep the way it is written, and back."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.token import Token

from t2t_keras.formats.document import own
from t2t_keras.text.segments import Code, Role, Segment, joined, written
from t2t_keras.text.tags import UNWRITABLE, Nesting

# Of common extensions: a task's box, an alert and a footnote's label. Then references and maths.
_LEADING = re.compile(r"(?:\[[ xX]\] |\[![A-Z]+\]\s*|\[\^[^\]\s]+\]: |::: ?\w*|!!! \w+)")
_EXTENDED = re.compile(
    r"(\[\^[^\]\s]+\]|\[\[[^\]]+\]\]|\$\$[^$]+\$\$|\$(?=\S)[^$]+(?<=\S)\$(?!\d))"
)
_SYNTAX = re.compile(r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<!\S)#(?=#*\s*$)|!$")
_BLOCK_START = re.compile(r"^ *(?:(?=[-+=#>])|\d+(?=[.)](?:\s|$)))")


def new_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("text_join")
    for name in ("link", "image", "autolink"):
        parser.inline.ruler.at(name, _noting_source(getattr(rules_inline, name)))
    parser.inline.ruler.at("backticks", _noting_source(rules_inline.backtick))
    return parser


def _noting_source(rule: Callable[..., bool]) -> Callable[..., bool]:
    """Tokens do not say how they were written, so the last one of these rules is told."""

    def noting(state: Any, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        if not silent and len(state.tokens) > count:
            raw = state.src[start : state.pos]
            state.tokens[-1].meta["raw"] = raw
            if raw.startswith(("[", "![")):
                label = start + raw.index("[")
                end = state.md.helpers.parseLinkLabel(state, label, False)
                state.tokens[-1].meta["label"] = state.src[label + 1 : end]
        return True

    return noting


def to_segment(inline: Token, hard_break: str) -> Segment:
    nesting = Nesting(is_html=True)
    tokens = iter(inline.children or [])
    for token in tokens:
        if token.type == "html_inline":
            tag = re.match(r"<(/?)([a-zA-Z][\w-]*)|", token.content)
            assert tag
            nesting.add(Code(Role.LONE, _one_line(token.content)), tag[2] or "", bool(tag[1]))
        elif token.markup == "autolink":
            *_, closing = next(tokens), next(tokens)
            nesting.items.append(Code(Role.WORD, closing.meta["raw"]))
        else:
            nesting.items += _items(token, hard_break)
    segment = joined(nesting.items)
    if segment and isinstance(segment[0], str) and (leading := _LEADING.match(segment[0])):
        text = leading[0].rstrip() + hard_break[2:] if leading[0][1] == "!" else leading[0]
        segment[:1] = [Code(Role.BREAK, text), segment[0][leading.end() :]]
    return own(_nested(joined(segment)))


def _items(token: Token, hard_break: str) -> Segment:
    if token.type == "text":
        pieces = enumerate(_EXTENDED.split(token.content))
        return [
            Code(Role.LONE if p.startswith("[^") else Role.WORD, p) if n % 2 else p
            for n, p in pieces
        ]
    if token.type == "text_special":
        return [token.markup if token.info == "entity" else Code(Role.WORD, token.markup)]
    if token.type.endswith("break"):
        return [" " if token.type == "softbreak" else Code(Role.BREAK, hard_break)]
    if token.type == "link_open":
        return [Code(Role.OPEN, "[", token)]
    if token.type == "link_close":
        return [Code(Role.CLOSE, link_end(token), token)]
    if token.nesting:
        return [Code(Role.OPEN if token.nesting > 0 else Role.CLOSE, token.markup, token)]
    return [Code(Role.WORD, _one_line(token.meta["raw"]), token)]


def link_end(token: Token) -> str:
    """A link whose text is also its reference needs that spelt out, once the text changes."""
    label = token.meta["label"]
    end = token.meta["raw"].partition("[")[2][len(label) :]
    return _one_line(f"][{label}]" if end in ("]", "][]") else end)


def _nested(segment: Segment) -> Segment:
    """A tag of HTML may cross Markdown's own spans. Such tags become points."""
    codes = [item for item in segment if isinstance(item, Code)]
    opened: list[bool] = []
    for code in codes:
        if code.role is Role.OPEN:
            opened.append(code.node is None)
        elif code.role is Role.CLOSE and (not opened or opened.pop() != (code.node is None)):
            break
    else:
        if not opened:
            return segment
    for code in codes:
        code.role = Role.POINT if code.role in (Role.OPEN, Role.CLOSE) else code.role
    return segment


def to_text(segment: Segment, parser: MarkdownIt, inline: Token, references: Any) -> str:
    """Where the new neighbours of a * or _ would stop it from counting, it becomes a tag."""
    text = _written(segment)
    if _spans(parser.parseInline(text, references)[0]) == _spans(inline):
        return text
    for code in segment:
        if isinstance(code, Code) and getattr(code.node, "tag", "") in ("em", "strong", "s"):
            code.text = f"<{'/' * (code.node.nesting < 0)}{code.node.tag}>"
    return _written(segment)


def _written(segment: Segment) -> str:
    """The start of a line may not read as that of a list, a heading or a quote."""
    text, starts_line = "", True
    for item in segment:
        new = written([item], escaped)
        if starts_line and isinstance(item, str):
            new = _BLOCK_START.sub(lambda start: start[0] + "\\", new)
        text, starts_line = text + new, isinstance(item, Code) and "\n" in item.text
    return text


def escaped(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", UNWRITABLE.sub("", text))


def _spans(inline: Token) -> Counter[str]:
    return Counter(token.type for token in inline.children or [] if token.nesting)


def _one_line(text: str) -> str:
    return text.replace("\n", " ")
