"""DeepL's lists of languages."""

from typing import Any

from t2t_keras.server.endpoints import Call, Endpoint
from t2t_keras.text.languages import Language


async def languages(call: Call) -> list[dict[str, Any]]:
    if call.fields.choice("type", "source", "target") == "source":
        codes = sorted(set(map(bare, call.service.languages(0))))
        return [{"language": code.upper(), "name": Language.of(code).name} for code in codes]
    # Clients refuse to ask for English or Portuguese without a region.
    regions = {"en": ["en-GB", "en-US"], "pt": ["pt-BR", "pt-PT"]}
    codes = sorted({x for code in call.service.languages(1) for x in regions.get(code, [code])})
    return [
        {"language": code.upper(), "name": Language.of(code).name, "supports_formality": False}
        for code in codes
    ]


async def glossary_pairs(call: Call) -> dict[str, Any]:
    pairs = sorted({(bare(source), bare(target)) for source, target in call.service.directions()})
    listed = [{"source_lang": a, "target_lang": b} for a, b in pairs if a and b]
    return {"supported_languages": listed}


def bare(language: str) -> str:
    """Without its region."""
    return Language.of(language).code or language.lower()


ENDPOINTS = [
    Endpoint("GET POST", "/v2/languages", languages),
    Endpoint("GET", "/v2/glossary-language-pairs", glossary_pairs),
]
