"""Every route of the server."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route

from t2t_keras.export.card import title
from t2t_keras.server.access import Access
from t2t_keras.server.endpoints import Bound, Call, Endpoint
from t2t_keras.server.health import Health
from t2t_keras.server.monitoring import Doorway, Metrics
from t2t_keras.server.protocols import (
    corrections,
    deepl,
    deepl_documents,
    deepl_glossaries,
    deepl_languages,
    libretranslate,
    page,
    page_glossaries,
)
from t2t_keras.server.protocols.tf_serving import make_api
from t2t_keras.server.requests import json_response
from t2t_keras.server.service import Service

PAGE = Path(__file__).parent / "page"
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'self'",
    "Cache-Control": "no-cache",  # Or a browser would mix the scripts of two releases.
}
NOT_FOUND = "<!doctype html><title>404 Not Found</title><h1>Not Found</h1>"


def make_app(service: Service, access: Access | None = None) -> Starlette:
    access, metrics = access or Access(service.config), Metrics(service)

    async def measured(call: Call) -> Response:
        return metrics.response()

    operating = [
        Endpoint("GET", "/health", Health(service).answer, needs_key=False),
        Endpoint("GET", "/metrics", measured, needs_key=False),
    ]
    by_error_key = {
        "error": libretranslate.ENDPOINTS
        + page.ENDPOINTS
        + page_glossaries.ENDPOINTS
        + corrections.ENDPOINTS
        + operating,
        "message": deepl.ENDPOINTS
        + deepl_documents.ENDPOINTS
        + deepl_glossaries.ENDPOINTS
        + deepl_languages.ENDPOINTS,
    }
    routes: list[BaseRoute] = [Mount("/v1", make_api(service, access))]
    for error_key, endpoints in by_error_key.items():
        for each in endpoints:
            bound = Bound(each, service, access, error_key)
            routes.append(Route(each.path, bound, methods=each.methods.split()))
    cors = Middleware(CORSMiddleware, access.origins, allow_methods=["*"], allow_headers=["*"])
    app = Starlette(
        routes=routes + _page(service),
        middleware=[Middleware(Doorway, access, metrics), *[cors] * bool(access.origins)],
        exception_handlers={404: lambda request, error: HTMLResponse(NOT_FOUND, 404)},
    )
    app.router.redirect_slashes = False
    return app


def _page(service: Service) -> list[BaseRoute]:
    files = {f"/{path.name}".removesuffix("index.html"): path for path in PAGE.iterdir()}

    async def file(request: Request) -> Response:
        path = files[request.scope["path"]]
        return FileResponse(path, media_type=MEDIA_TYPES[path.suffix], headers=PAGE_HEADERS)

    async def about(request: Request) -> Response:
        first = service.watchers[0]
        info = first.find(first.name, None).info
        languages = {"source": info.source_lang, "target": info.target_lang} if info else {}
        return json_response({"name": first.name, "title": title(info) if info else ""} | languages)

    return [*(Route(path, file) for path in files), Route("/model.json", about)]
