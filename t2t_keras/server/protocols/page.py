"""What the page asks for that neither protocol has: flags, confidence, scores and attention."""

import asyncio
import functools
from collections.abc import Sequence
from typing import Any

from t2t_keras.config.direction import Direction
from t2t_keras.server.endpoints import Call, Endpoint
from t2t_keras.text.languages import Language
from t2t_keras.text.segments import SentencePair
from t2t_keras.translation.attention import Pass, side_by_side
from t2t_keras.translation.review import differences
from t2t_keras.translation.translator import Result, Translator

ALTERNATIVES, SHOWN_SENTENCES = 8, 5
END = "</s>"


async def directions(call: Call) -> list[dict[str, str]]:
    return [
        {"source": source, "target": target, "model": watcher.name}
        | {"source_name": _name(source), "target_name": _name(target)}
        for (source, target), watcher in call.service.directions().items()
    ]


async def translate(call: Call) -> dict[str, Any]:
    (best,) = await _results(call, 1)
    answer = {"translation": best.text, "flags": best.flags, **best.judgement._asdict()}
    if best.judgement.nearest:
        source, translation = best.judgement.nearest
        marked = await asyncio.to_thread(list, differences(source, call.fields.text("text")))
        answer["nearest"] = {"differences": marked, "translation": translation}
    return answer


async def knows(call: Call) -> bool:
    """Whether the memory has this very text."""
    translator, text = call.service.translator(_direction(call)), call.fields.text("text")

    def look_up() -> bool:
        memory = call.service.memories.memory(translator)
        return bool(memory and memory.find([text]))

    return await call.service.scheduler.run(look_up, 1)


async def details(call: Call) -> dict[str, Any]:
    """The alternatives and the attention of a paragraph, as the signatures of /v1 name them."""
    translator, results = (
        call.service.translator(_direction(call)),
        await _results(call, ALTERNATIVES),
    )
    attention = functools.partial(_attention, translator, results[0].sentences)
    return await call.service.scheduler.run(attention, 1) | {
        "translations": [each.text for each in results],
        "scores": [each.score for each in results],
    }


def _attention(translator: Translator, sentences: Sequence[SentencePair]) -> dict[str, Any]:
    """Without each sentence's prefix and end piece, and with one end piece after all."""
    vocabularies, longest = translator.trained.vocabularies, translator.trained.info.max_length
    passes = [Pass.of_texts(each, vocabularies) for each in sentences[:SHOWN_SENTENCES]]
    passes = [each for each in passes if max(len(each.source), len(each.target)) <= longest]
    weights = translator.engine.align([each[:2] for each in passes]) if passes else []
    start = len(vocabularies.source.prefix_ids)
    return {
        "source_pieces": [x for each in passes for x in each.source_labels[start:-1]] + [END],
        "target_pieces": [x for each in passes for x in each.target_labels[:-1]] + [END],
        "weights": side_by_side([x[:-1, start:-1] for x in weights]).tolist() if passes else [],
        "truncated": len(passes) < len(sentences),
    }


async def _results(call: Call, n_best: int) -> list[Result]:
    texts, glossary_id = [call.fields.text("text")], call.fields.text("glossary_id", "")
    return (await call.service.translate(_direction(call), texts, glossary_id, n_best))[0]


def _direction(call: Call) -> Direction:
    return Direction(call.fields.text("source", ""), call.fields.text("target", ""))


def _name(language: str) -> str:
    region = Language.of(language).tag.partition("-")[2]
    return (
        Language.of(language).name + f" ({region})" * bool(region) if language else "Any language"
    )


ENDPOINTS = [
    Endpoint("GET", "/page/directions", directions, needs_key=False),
    Endpoint("POST", "/page/translate", translate),
    Endpoint("POST", "/page/knows", knows),
    Endpoint("POST", "/page/details", details),
]
