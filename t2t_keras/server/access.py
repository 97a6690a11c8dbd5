"""Who may ask: keys, the pages that a browser may call from, and the names of a loopback server."""

import hashlib
import ipaddress
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from t2t_keras.base.errors import UserError
from t2t_keras.config.server import ServerConfig
from t2t_keras.formats.lines import read_lines
from t2t_keras.server.errors import ApiError


class Access:
    def __init__(self, config: ServerConfig, is_loopback: bool = True) -> None:
        self._keys = _read_keys(config.api_keys_file) if config.api_keys_file else set()
        self.origins = [origin.rstrip("/").lower() for origin in config.allow_origin]
        for origin in self.origins:
            if origin != "*" and origin.count("/") != 2:
                raise UserError(
                    f"--allow_origin={origin} is not an origin: give a scheme and a host, such as "
                    "https://example.org."
                )
        self._hosts = {"localhost", *(_name(host) for host in config.allow_host)}
        self._checks_host = is_loopback or bool(config.allow_host)

    @property
    def needs_key(self) -> bool:
        return bool(self._keys)

    def check_key(self, headers: Headers, in_body: str = "") -> None:
        """`Bearer KEY` and `DeepL-Auth-Key KEY` both count, on every route."""
        sent = in_body, headers.get("authorization", "").partition(" ")[2].strip()
        if self._keys and self._keys.isdisjoint(map(_digest, sent)):
            raise ApiError("Invalid API key", 403)

    def check_origin(self, headers: Headers) -> None:
        """A proxy may rewrite Host, so the browser's own word on the origin counts too."""
        origin = headers.get("origin", "").lower()
        own = (headers.get(name, "").lower() for name in ("host", "x-forwarded-host"))
        is_own = (
            origin.partition("://")[2] in filter(None, own)
            or headers.get("sec-fetch-site") == "same-origin"
        )
        if origin and not (is_own or origin in self.origins or "*" in self.origins):
            raise ApiError("This page may not call the server: name it in --allow_origin.", 403)

    def check_host(self, headers: Headers) -> None:
        """A page elsewhere can point its own name at 127.0.0.1, and then has the same origin."""
        name = _name(headers.get("host", "localhost"))
        if self._checks_host and name not in self._hosts and not _is_loopback(name):
            raise ApiError("The server is not known by this name: add it with --allow_host.", 403)


def _read_keys(name: str) -> set[bytes]:
    """As digests, so that looking one up tells nothing by its time."""
    keys = {line.strip() for line in read_lines(Path(name))}
    keys = {key for key in keys if key and not key.startswith("#")}
    if not keys:
        raise UserError(f"--api_keys_file={name} holds no key: write one on each line.")
    return set(map(_digest, keys))


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
