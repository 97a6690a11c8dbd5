"""Starting and stopping the server."""

import asyncio
import contextlib
import ipaddress
import logging
import socket
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote

import uvicorn

from t2t_keras.config import ServerConfig, default_export_dir
from t2t_keras.errors import UserError
from t2t_keras.progress import without_stderr
from t2t_keras.server.opening import served_model
from t2t_keras.storage.ctranslate2 import MODEL
from t2t_keras.storage.exports import GRAPH, versions
from t2t_keras.translation.engine import engine_name

Folders = Callable[[], dict[int, Path]]

log = logging.getLogger(__name__)


def serve(config: ServerConfig) -> None:
    """Answer requests until Ctrl-C or SIGTERM, and then finish those under way."""
    path = Path(config.model_dir).expanduser()
    name = config.model_name or default_export_dir(path).name
    if "/" in name or ":" in name:
        raise UserError(f"The model's name, {name}, holds a / or a colon: give --model_name.")
    with _listen(config) as listener, _version_folders(config) as folders:
        asyncio.run(_serve(name, folders, listener, config))


async def _serve(
    name: str, folders: Folders, listener: socket.socket, config: ServerConfig
) -> None:
    from t2t_keras.server.app import make_app
    from t2t_keras.server.versions import Versions

    model = Versions(name, folders, config)
    await model.refresh()
    if not model.current:
        raise UserError(next(iter(model.errors.values())))
    for error in model.errors.values():
        log.warning(error)
    host, port = listener.getsockname()[:2]
    if not ipaddress.ip_address(host).is_loopback:
        log.warning("Anyone who can reach this machine can use the model: there is no login.")
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    log.info(f"Serving version {model.current[0]} of {name}. Ctrl-C stops.")
    log.info(f"  The page: {url}/\n  The API:  {url}/v1/models/{quote(name)}:predict")
    watching = asyncio.create_task(model.watch())
    settings = uvicorn.Config(make_app(model), log_config=None, access_log=False, lifespan="off")
    try:
        await uvicorn.Server(settings).serve([listener])
    finally:
        watching.cancel()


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
def _version_folders(config: ServerConfig) -> Iterator[Folders]:
    def under(base: Path, file: str) -> Folders:
        return lambda: {int(f.name): f for f in versions(base) if (f / file).exists()}

    path = Path(config.model_dir).expanduser()
    name = path.resolve().name
    for file in (GRAPH, MODEL):
        if (path / file).exists():
            yield lambda: {int(name) if name.isdecimal() else 1: path}
            return
        if under(path, file)():
            yield under(path, file)
            return
    trained = served_model(config.model_dir, config)
    if engine_name(trained) == "ctranslate2":
        del trained
        yield lambda: {1: path}
        return
    log.info(f"{config.model_dir} is exported first, to a temporary folder.")
    with without_stderr():
        from t2t_keras.serving.export import export_saved_model
    with tempfile.TemporaryDirectory() as folder:
        export_saved_model(trained, Path(folder))
        del trained
        yield under(Path(folder), GRAPH)
