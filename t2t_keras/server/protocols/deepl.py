"""DeepL's protocol for texts."""

from collections import defaultdict
from typing import Any

from t2t_keras.config.direction import Direction
from t2t_keras.server.endpoints import Call, Endpoint
from t2t_keras.server.errors import ApiError
from t2t_keras.server.protocols import weblate
from t2t_keras.server.protocols.deepl_languages import bare
from t2t_keras.text.tags import unwrapped

NO_LIMIT = 10**12  # What DeepL's own plans without a limit report.
# These ask for a result that no model here can promise. docs/serving.md lists those with no effect.
REFUSED = (
    "splitting_tags",
    "style_id",
    "custom_instructions",
    "glossary_ids",
    "translation_memory_id",
)


async def translate(call: Call) -> dict[str, Any]:
    fields, service = call.fields, call.service
    texts, (source, target, glossary_id) = fields.texts("text"), choices(call)
    tags = fields.choice("tag_handling", "", "xml", "html")
    usual = "nonewlines" if tags == "html" else "1"
    splitting = fields.choice("split_sentences", usual, "0", "1", "nonewlines", "true", "false")
    ignored = [
        tag.strip() for each in fields.texts("ignore_tags", False) for tag in each.split(",")
    ]
    if weblate.is_unserved_check(call, source, target, texts):
        return {"translations": [{"detected_source_language": "EN", "text": ""}]}
    service.scheduler.check_count(len(texts))
    by_direction: dict[Direction, list[int]] = defaultdict(list)
    for number, direction in enumerate(await service.choose_each(source, target, texts)):
        by_direction[direction].append(number)
    results = {}
    for direction, numbers in by_direction.items():
        some = [unwrapped(texts[n]) if splitting == "nonewlines" else texts[n] for n in numbers]
        splits = splitting not in ("0", "false")
        answers = await service.translate(
            direction, some, glossary_id, 1, splits, tags=tags, ignored_tags=ignored
        )
        for number, answer in zip(numbers, answers, strict=True):
            results[number] = {
                "detected_source_language": bare(direction.source or source).upper(),
                "text": answer[0].text,
                "billed_characters": len(texts[number]),
            }
    return {"translations": [results[number] for number in range(len(texts))]}


def choices(call: Call) -> tuple[str, str, str]:
    fields = call.fields
    for name in REFUSED:
        if fields.values.get(name):
            raise ApiError(f"'{name}' is not supported by this server: leave it out.")
    fields.choice("formality", "default", "prefer_more", "prefer_less")
    fields.choice("model_type", "", "latency_optimized", "prefer_quality_optimized")
    return (
        fields.text("source_lang", ""),
        fields.text("target_lang"),
        fields.text("glossary_id", ""),
    )


async def usage(call: Call) -> dict[str, int]:
    return {"character_count": call.service.characters, "character_limit": NO_LIMIT}


ENDPOINTS = [
    Endpoint("GET POST", "/v2/translate", translate),
    Endpoint("GET POST", "/v2/usage", usage),
]
