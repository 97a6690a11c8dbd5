"""Starting and stopping the server."""

import asyncio
import gc
import ipaddress
import logging
import socket
from pathlib import Path
from urllib.parse import quote

import uvicorn

from t2t_keras.base.errors import UserError
from t2t_keras.config.run import default_export_dir
from t2t_keras.config.server import ServerConfig
from t2t_keras.server.access import Access
from t2t_keras.server.app import make_app
from t2t_keras.server.service import Service
from t2t_keras.server.uploads import Uploads

log = logging.getLogger(__name__)


def serve(config: ServerConfig) -> None:
    """Answer requests until Ctrl-C or SIGTERM, and then finish those under way."""
    paths = _named_paths(config)
    with _listen(config) as listener:
        access = Access(config, ipaddress.ip_address(listener.getsockname()[0]).is_loopback)
        asyncio.run(_serve(Service(paths, config), access, listener))


def _named_paths(config: ServerConfig) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for path in (Path(each).expanduser() for each in config.model_dir):
        name = not paths and config.model_name or default_export_dir(path).name
        if "/" in name or ":" in name:
            raise UserError(f"The model's name, {name}, holds a / or a colon: give --model_name.")
        if name in paths:
            raise UserError(f"Two models are called {name}: rename a folder, or give --model_name.")
        paths[name] = path
    return paths


async def _serve(service: Service, access: Access, listener: socket.socket) -> None:
    for watcher in service.watchers:
        await watcher.refresh()
        if not watcher.model:
            raise UserError(next(iter(watcher.errors.values())))
        for error in watcher.errors.values():
            log.warning(error)
        log.info(f"Serving version {watcher.model.version} of {watcher.name}. Ctrl-C stops.")
    service.terms.files.check(service.directions())
    service.memories.files.check(service.directions())
    host, port = listener.getsockname()[:2]
    if not ipaddress.ip_address(host).is_loopback and not access.needs_key:
        log.warning("Anyone who can reach this machine can use the model: give --api_keys_file.")
    url, name = f"http://{f'[{host}]' if ':' in host else host}:{port}", service.watchers[0].name
    log.info(f"  The page: {url}/\n  The API:  {url}/v1/models/{quote(name)}:predict")
    chores = [asyncio.create_task(each.watch()) for each in service.watchers]
    chores.append(asyncio.create_task(_remove_old_uploads(service)))
    app = make_app(service, access)
    # Requests make many short-lived objects, and looking for cycles after every 700 is slow.
    gc.set_threshold(20_000)
    # h11, as TF Serving, takes lines that end in LF alone. uvicorn's other parser refuses them.
    settings = uvicorn.Config(app, http="h11", log_config=None, access_log=False, lifespan="off")
    server = _Server(settings)
    server.uploads, service.is_closing = service.uploads, lambda: server.should_exit
    try:
        await server.serve([listener])
    finally:
        for chore in chores:
            chore.cancel()


class _Server(uvicorn.Server):
    uploads: Uploads

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """After this it raises its signal again, and no other clean-up would run."""
        await super().shutdown(sockets)
        self.uploads.close()


async def _remove_old_uploads(service: Service) -> None:
    while True:
        await asyncio.sleep(1)
        service.uploads.remove_old()


def _listen(config: ServerConfig) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(config.host, config.port)[0]
        listener = socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise UserError(
            f"Cannot listen on {config.host}, port {config.port} ({cause}): "
            "give another --port or --host."
        ) from None
    # Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
