"""What the page asks for that neither protocol has: flags, scores and attention."""

from typing import Any

from t2t_keras.config.direction import Direction
from t2t_keras.server.endpoints import Call, Endpoint
from t2t_keras.server.errors import ApiError
from t2t_keras.server.service import Route, while_wanted
from t2t_keras.text.languages import Language

ALTERNATIVES = 8


async def directions(call: Call) -> list[dict[str, str]]:
    return [
        {"source": source, "target": target, "model": route.name}
        | {"source_name": _name(source), "target_name": _name(target)}
        for (source, target), route in call.service.routes().items()
    ]


async def translate(call: Call) -> dict[str, Any]:
    texts, glossary_id = [call.fields.text("text")], call.fields.text("glossary_id", "")
    (answer,) = await call.service.translate(_route(call), texts, glossary_id)
    return {"translation": answer.translations[0].text, "flags": answer.flags}


async def details(call: Call) -> dict[str, Any]:
    """The alternatives and the attention of a paragraph, as the signatures of /v1 name them."""
    route, text = _route(call), call.fields.text("text")
    glossary_id, seconds = call.fields.text("glossary_id", ""), call.service.config.timeout_seconds
    (answer,) = await call.service.translate(route, [text], glossary_id, ALTERNATIVES)
    translator, servable = route.opened.in_direction(route.direction)
    own = f"{'-'.join(route.direction)}_attention"  # Of a SavedModel with several directions.
    signature = own if own in servable.metadata else "attention"
    outputs = await while_wanted(lambda: servable.run(signature, [text.encode()], seconds))
    pieces = {
        name: [each.decode() for each in outputs[name][0]]
        for name in ("source_pieces", "target_pieces")
    }
    return pieces | {
        "translations": [each.text for each in answer.translations],
        "scores": [each.score for each in answer.translations],
        "weights": outputs["weights"][0].tolist(),
        "truncated": bool(outputs["truncated"][0]),
        "prefix_length": len(translator.trained.vocabularies.source.prefix_ids),
    }


def _route(call: Call) -> Route:
    direction = Direction(call.fields.text("source", ""), call.fields.text("target", ""))
    if not (route := call.service.routes().get(direction)):
        raise ApiError("The server no longer has this direction: load the page again.")
    return route


def _name(language: str) -> str:
    region = Language.of(language).tag.partition("-")[2]
    return (
        Language.of(language).name + f" ({region})" * bool(region) if language else "Any language"
    )


ENDPOINTS = [
    Endpoint("GET", "/page/directions", directions, needs_key=False),
    Endpoint("POST", "/page/translate", translate),
    Endpoint("POST", "/page/details", details),
]
