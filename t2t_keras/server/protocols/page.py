"""What the page asks for that neither protocol has: parts, confidence, scores and attention."""

import asyncio
import functools
from typing import Any

from t2t_keras.config.direction import Direction
from t2t_keras.server.endpoints import Call, Endpoint
from t2t_keras.server.parts import cut
from t2t_keras.server.word_attention import word_attention
from t2t_keras.text.languages import Language
from t2t_keras.translation.review import differences
from t2t_keras.translation.translator import Result

ALTERNATIVES = 8


async def directions(call: Call) -> list[dict[str, str]]:
    return [
        {"source": source, "target": target, "model": watcher.name}
        | {"source_name": _name(source), "target_name": _name(target)}
        for (source, target), watcher in call.service.directions().items()
    ]


async def cut_into_parts(call: Call) -> dict[str, list[str]]:
    translator, text = call.service.translator(direction_of(call)), call.fields.text("text")

    def work() -> dict[str, list[str]]:
        gaps, parts = cut(text, direction_of(call), call.service.memories.memory(translator))
        return {"gaps": gaps, "parts": parts}

    return await call.service.scheduler.run(work, 1)


async def translate(call: Call) -> dict[str, Any]:
    (best,) = await _results(call, 1)
    answer = {"translation": best.text, "flags": best.flags, **best.judgement._asdict()}
    if best.judgement.nearest:
        source, translation = best.judgement.nearest
        marked = await asyncio.to_thread(list, differences(source, call.fields.text("text")))
        answer["nearest"] = {"differences": marked, "translation": translation}
    return answer


async def alternatives(call: Call) -> dict[str, Any]:
    """As the signature n_best of /v1 names them."""
    results = await _results(call, ALTERNATIVES)
    return {"translations": [x.text for x in results], "scores": [x.score for x in results]}


async def attention(call: Call) -> dict[str, Any]:
    """Of the translation that the page shows, which may be an alternative or a person's."""
    texts = call.fields.text("text"), call.fields.text("translation")
    work = functools.partial(word_attention, call.service.translator(direction_of(call)), *texts)
    return (await call.service.scheduler.run(work, 1))._asdict()


async def _results(call: Call, n_best: int) -> list[Result]:
    texts, glossary_id = [call.fields.text("text")], call.fields.text("glossary_id", "")
    is_among_others = call.fields.choice("among_others", "false", "true") == "true"
    (results,) = await call.service.translate(
        direction_of(call), texts, glossary_id, n_best, in_document=is_among_others
    )
    return results


def direction_of(call: Call) -> Direction:
    return Direction(call.fields.text("source", ""), call.fields.text("target", ""))


def _name(language: str) -> str:
    if not language:
        return "Any language"
    name, region = Language.of(language).name, Language.of(language).tag.partition("-")[2]
    return f"{name} ({region})" if region else name


ENDPOINTS = [
    Endpoint("GET", "/page/directions", directions, needs_key=False),
    Endpoint("POST", "/page/parts", cut_into_parts),
    Endpoint("POST", "/page/translate", translate),
    Endpoint("POST", "/page/alternatives", alternatives),
    Endpoint("POST", "/page/attention", attention),
]
