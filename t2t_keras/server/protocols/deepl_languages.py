"""DeepL's lists of languages."""

from typing import Any

from t2t_keras.server.endpoints import Call, Endpoint
from t2t_keras.text.languages import Language

# Clients refuse to ask for English or Portuguese without a region.
REGIONS = {"en": ["en-GB", "en-US"], "pt": ["pt-BR", "pt-PT"]}
# What version 3 lists languages for, with the features that each has here.
SERVED_RESOURCES = {
    "translate_text": ["auto_detection", "glossary", "tag_handling"],
    "translate_document": ["auto_detection", "glossary"],
    "glossary": [],
}
OTHER_RESOURCES = ("style_rules", "translation_memory", "voice", "write")
STABLE = {"status": "stable"}


async def languages(call: Call) -> list[dict[str, Any]]:
    if call.fields.choice("type", "source", "target") == "source":
        codes = sorted(_sources(call))
        return [{"language": code.upper(), "name": Language.of(code).name} for code in codes]
    codes = sorted({x for code in call.service.languages(1) for x in REGIONS.get(code, [code])})
    return [
        {"language": code.upper(), "name": Language.of(code).name, "supports_formality": False}
        for code in codes
    ]


async def languages_of_resource(call: Call) -> list[dict[str, Any]]:
    """The protocol has no pairs: a client takes each source to go with each target."""
    call.fields.text("resource")  # It has no default.
    resource = call.fields.choice("resource", *SERVED_RESOURCES, *OTHER_RESOURCES)
    if resource in OTHER_RESOURCES:
        return []
    sources, served = _sources(call), call.service.languages(1)
    if resource == "glossary":
        targets = set(map(bare, served))
    else:
        targets = {name for tag in served for name in _target_names(tag)}
    return [
        {
            "lang": tag,
            "name": _name(tag),
            "usable_as_source": tag in sources,
            "usable_as_target": tag in targets,
            "features": dict.fromkeys(SERVED_RESOURCES[resource], STABLE),
            **STABLE,
        }
        for tag in sorted(sources | targets)
    ]


async def resources(call: Call) -> list[dict[str, Any]]:
    def described(feature: str) -> dict[str, Any]:
        sides = ["source"] if feature == "auto_detection" else ["source", "target"]
        return {"name": feature} | {f"needs_{side}_support": True for side in sides}

    return [
        {"name": name, "features": list(map(described, SERVED_RESOURCES.get(name, [])))}
        for name in (*SERVED_RESOURCES, *OTHER_RESOURCES)
    ]


async def glossary_pairs(call: Call) -> dict[str, Any]:
    pairs = sorted({(bare(source), bare(target)) for source, target in call.service.directions()})
    listed = [{"source_lang": a, "target_lang": b} for a, b in pairs if a and b]
    return {"supported_languages": listed}


def bare(language: str) -> str:
    """Without its region."""
    return Language.of(language).code or language.lower()


def _sources(call: Call) -> set[str]:
    """A model that takes any language is offered for English and for every target."""
    sources = call.service.languages(0)
    if any(target and not source for source, target in call.service.directions()):
        sources += ["en", *call.service.languages(1)]
    return set(map(bare, sources))


def _target_names(tag: str) -> list[str]:
    """Chinese is named by its script, or Weblate would take plain zh for the traditional too."""
    if bare(tag) == "zh":
        return [Language.of(tag).written]
    return [tag, *REGIONS.get(tag, [])]


def _name(tag: str) -> str:
    variant = tag.partition("-")[2]
    return f"{Language.of(tag).name} ({variant})" if variant else Language.of(tag).name


ENDPOINTS = [
    Endpoint("GET POST", "/v2/languages", languages),
    Endpoint("GET", "/v2/glossary-language-pairs", glossary_pairs),
    Endpoint("GET", "/v3/languages", languages_of_resource),
    Endpoint("GET", "/v3/languages/resources", resources),
]
