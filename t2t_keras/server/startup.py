"""Starting and stopping the server."""

import asyncio
import contextlib
import ipaddress
import logging
import socket
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import uvicorn

from t2t_keras.base.errors import UserError
from t2t_keras.base.progress import without_stderr
from t2t_keras.config.run import default_export_dir
from t2t_keras.config.server import ServerConfig
from t2t_keras.engines.choice import engine_name
from t2t_keras.server.access import Access
from t2t_keras.server.app import make_app
from t2t_keras.server.opening import served_model
from t2t_keras.server.service import Service
from t2t_keras.server.uploads import Uploads
from t2t_keras.server.versions import Versions
from t2t_keras.storage.ctranslate2 import MODEL
from t2t_keras.storage.exports import GRAPH, versions

REQUESTS_AT_ONCE = 256  # Each has a thread, which mostly waits for its turn at the engine.

Folders = Callable[[], dict[int, Path]]

log = logging.getLogger(__name__)


def serve(config: ServerConfig) -> None:
    """Answer requests until Ctrl-C or SIGTERM, and then finish those under way."""
    paths = _named_paths(config)
    with _listen(config) as listener, contextlib.ExitStack() as stack:
        access = Access(config, ipaddress.ip_address(listener.getsockname()[0]).is_loopback)
        models = [
            Versions(name, stack.enter_context(_version_folders(path, config)), config)
            for name, path in paths.items()
        ]
        service = Service(models, config)
        asyncio.run(_serve(service, access, listener))


def _named_paths(config: ServerConfig) -> dict[str, str]:
    paths: dict[str, str] = {}
    for path in (config.model_dir, *config.more_model_dirs):
        name = not paths and config.model_name or default_export_dir(Path(path).expanduser()).name
        if "/" in name or ":" in name:
            raise UserError(f"The model's name, {name}, holds a / or a colon: give --model_name.")
        if name in paths:
            raise UserError(f"Two models are called {name}: rename a folder, or give --model_name.")
        paths[name] = path
    return paths


async def _serve(service: Service, access: Access, listener: socket.socket) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(REQUESTS_AT_ONCE))
    for model in service.models:
        await model.refresh()
        if not model.current:
            raise UserError(next(iter(model.errors.values())))
        for error in model.errors.values():
            log.warning(error)
        log.info(f"Serving version {model.current[0]} of {model.name}. Ctrl-C stops.")
    service.terms.check(service.routes())
    host, port = listener.getsockname()[:2]
    if not ipaddress.ip_address(host).is_loopback and not access.needs_key:
        log.warning("Anyone who can reach this machine can use the model: give --api_keys_file.")
    url, name = f"http://{f'[{host}]' if ':' in host else host}:{port}", service.models[0].name
    log.info(f"  The page: {url}/\n  The API:  {url}/v1/models/{quote(name)}:predict")
    chores = [asyncio.create_task(model.watch()) for model in service.models]
    chores.append(asyncio.create_task(_remove_old_uploads(service)))
    app = make_app(service, access)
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


@contextlib.contextmanager
def _version_folders(model_dir: str, config: ServerConfig) -> Iterator[Folders]:
    def under(base: Path, file: str) -> Folders:
        return lambda: {int(f.name): f for f in versions(base) if (f / file).exists()}

    path = Path(model_dir).expanduser()
    name = path.resolve().name
    for file in (GRAPH, MODEL):
        if (path / file).exists():
            yield lambda: {int(name) if name.isdecimal() else 1: path}
            return
        if under(path, file)():
            yield under(path, file)
            return
    trained = served_model(model_dir, config)
    if engine_name(trained) == "ctranslate2":
        del trained
        yield lambda: {1: path}
        return
    log.info(f"{model_dir} is exported first, to a temporary folder.")
    with without_stderr():
        from t2t_keras.export.saved_model import export_saved_model
    with tempfile.TemporaryDirectory() as folder:
        export_saved_model(trained, Path(folder))
        del trained
        yield under(Path(folder), GRAPH)
