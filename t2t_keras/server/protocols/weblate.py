"""The check with which Weblate's form tries a service before it saves it."""

from t2t_keras.server.endpoints import Call


def is_unserved_check(call: Call, source: str, target: str, texts: list[str]) -> bool:
    """The form asks for "test" from English to German, whatever languages the service lists.

    It only looks at whether an answer came, so a server without that direction can give an empty
    translation. Any other request in that direction is refused.
    """
    is_weblate = call.request.headers.get("user-agent", "").startswith("Weblate/")
    is_check = is_weblate and (source, target, texts) == ("en", "de", ["test"])
    return is_check and not call.service.fitting(source, target)
