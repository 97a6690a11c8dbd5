"""Runs Weblate's own forms and machinery, in Weblate's environment: JSON in, and JSON out.

What needs Weblate's database or its other packages is replaced: strings, languages, the project's
glossary and the search for placeholders. All that builds, sends or reads a request is its own.
"""

import json
import re
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import django
from django import forms
from django.conf import settings

REPLACED = (
    "checks.utils glossary.models lang.forms lang.models utils.celery utils.docs utils.errors "
    "utils.forms utils.validators vcs.base vcs.git"
)


def placeholders(text, unit, highlight_syntax):
    for found in re.finditer(r"%\(\w+\)s", text):
        yield SimpleNamespace(start=found.start(), end=found.end(), text=found[0])


def load_services():
    settings.configure(
        SITE_DOMAIN="localhost", ENABLE_HTTPS=False, ALLOWED_MACHINERY_DOMAINS=[], USE_I18N=False
    )
    django.setup()
    modules = {name: MagicMock() for name in REPLACED.split()}
    modules["checks.utils"].highlight_string = placeholders
    modules["glossary.models"].get_glossary_tsv = lambda translation: translation.glossary
    modules["utils.docs"].DocVersionsMixin = object
    modules["utils.forms"].WeblateServiceURLField = forms.URLField
    sys.modules.update({f"weblate.{name}": module for name, module in modules.items()})

    from weblate.machinery.deepl import DeepLTranslation
    from weblate.machinery.libretranslate import LibreTranslateTranslation

    return {"deepl": DeepLTranslation, "libre": LibreTranslateTranslation}


def suggest(machinery, text, source, target, glossary=""):
    """For a string that has a translation, which Weblate would also ask to have rephrased."""
    unit = MagicMock(translation_parent_id=None, missing_source_snapshot=None, readonly=False)
    unit.get_target_plurals.return_value = ["An earlier translation."]
    unit.translation.glossary, unit.translation.component.project.id = glossary, 1
    unit.translation.language = SimpleNamespace(code=target)
    unit.translation.component.source_language = SimpleNamespace(code=source)
    return [each["text"] for each in machinery.search(unit, text, None)]


def run(service, filled_in, strings):
    form = service.settings_form(service, filled_in)
    if not form.is_valid():
        return {"errors": form.errors.as_text()}
    machinery = service(form.serialize_form())
    return {
        "suggestions": [suggest(machinery, *each) for each in strings],
        "handled_errors": list(map(str, sys.modules["weblate.utils.errors"].method_calls)),
    }


if __name__ == "__main__":
    name, filled_in, strings = json.load(sys.stdin)
    json.dump(run(load_services()[name], filled_in, strings), sys.stdout)
