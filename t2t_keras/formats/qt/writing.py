"""A message's new translation, with its state and our comments, as edits to the file's text."""

from collections.abc import Iterator, Mapping

from t2t_keras.formats import remarks
from t2t_keras.formats.document import Edit, line_end
from t2t_keras.formats.qt import messages
from t2t_keras.formats.qt.messages import VARIANT_END
from t2t_keras.formats.xml import Element, children
from t2t_keras.formats.xml_tree import Tree, with_attributes
from t2t_keras.text.segments import Translated, written


class Writer:
    def __init__(self, tree: Tree, forms: int) -> None:
        """`forms` is how many a plural has."""
        self.tree, self.forms, self.line_end = tree, forms, line_end(tree.text)
        obsolete = filter(messages.is_obsolete, tree.units)
        self.obsolete = {messages.name_of_message(message): message for message in obsolete}

    def edits(self, message: Element, by_form: Mapping[str, Translated]) -> Iterator[Edit]:
        old = messages.texts_of(message)
        is_unfit = messages.is_plural(message) and len(old) != self.forms and not any(old)
        if not by_form and not is_unfit:
            return
        texts = dict(enumerate(old))
        texts |= {int(form or 0): written(each.segment) for form, each in by_form.items()}
        count = self.forms if messages.is_plural(message) else 1
        count = max([count, *(number + 1 for number, text in texts.items() if text)])
        new = [texts.get(number, "") for number in range(count)]
        if by_form:
            lost = []
            # Of a message that is there twice, lrelease takes the first, also if that is obsolete.
            if (twin := self.obsolete.pop(messages.name_of_message(message), None)) is not None:
                yield self._removing(twin)
                source, kept = messages.text_in(twin, "source"), messages.texts_of(twin)
                lost = [remarks.earlier(source, text) for text in kept if text and text not in new]
            yield from self._marks(message, by_form, lost)
        is_finished = all(new) and remarks.are_reviewed(by_form.values())
        element = self._translation(message, new, None if is_finished else "unfinished")
        yield self._putting(message, "translation", element, after=message[-1])

    def _translation(self, message: Element, texts: list[str], kind: str | None) -> str:
        old = dict(enumerate(messages.forms_of(message)))
        indentation = self.tree.indentation(children(message, "source", "translation")[-1])
        if not messages.is_plural(message):
            element = self._form(old.get(0), "translation", texts[0], indentation)
        else:
            deeper = self.tree.indentation(old[0]) if old else _deeper(indentation)
            forms = (self._form(old.get(n), "numerusform", x, deeper) for n, x in enumerate(texts))
            inner = "".join(deeper + form for form in forms) + (indentation if deeper else "")
            element = f"<translation>{inner}</translation>"
        tag, end, rest = element.partition(">")
        return with_attributes(tag + end, {"type": kind}) + rest

    def _form(self, old: Element | None, name: str, text: str, indentation: str) -> str:
        if old is not None and messages.text_of(old) == text:
            return self.tree.outer(old)
        if VARIANT_END not in text:
            return self._element(name, text)
        variants = (self._element("lengthvariant", each) for each in text.split(VARIANT_END))
        inner = "".join(_deeper(indentation) + variant for variant in variants)
        return f'<{name} variants="yes">{inner}{indentation}</{name}>'

    def _marks(
        self, message: Element, by_form: Mapping[str, Translated], more_remarks: list[str]
    ) -> Iterator[Edit]:
        old = messages.text_in(message, "translatorcomment")
        lines = old.split("\n") if old else []
        ours = remarks.renewed(filter(remarks.is_remark, lines), by_form) + more_remarks
        comment = "\n".join([*(line for line in lines if not remarks.is_remark(line)), *ours])
        sources = [written(each.outdated[0]) for each in by_form.values() if each.outdated]
        if remarks.are_reviewed(by_form.values()) or not remarks.keeps_earlier(ours):
            yield from map(self._removing, children(message, "oldsource", "oldcomment"))
        elif any(sources):
            element = self._element("oldsource", sources[-1])
            yield self._putting(message, "oldsource", element, children(message, "source")[0])
        if comment and comment != old:
            before = children(
                message, "source", "oldsource", "comment", "oldcomment", "extracomment"
            )
            element = self._element("translatorcomment", comment)
            yield self._putting(message, "translatorcomment", element, before[-1])
        elif old and not comment:
            yield from map(self._removing, children(message, "translatorcomment"))

    def _element(self, name: str, text: str) -> str:
        return f"<{name}>{messages.markup(text, self.line_end)}</{name}>"

    def _putting(self, message: Element, name: str, element: str, after: Element) -> Edit:
        """In place of the child with this name, if the message has one."""
        for old in children(message, name):
            return self.tree.replacing(old, element)
        end = self.tree.spans[after].end
        return end, end, self.tree.indentation(after) + element

    def _removing(self, element: Element) -> Edit:
        start, *_, end = self.tree.spans[element]
        return start - len(self.tree.indentation(element)), end, ""


def _deeper(indentation: str) -> str:
    return f"{indentation}    " if indentation else ""
