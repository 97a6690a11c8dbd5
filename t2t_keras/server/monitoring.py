"""The access log and the metrics. They have the route's pattern, and nothing that a user sent."""

import contextlib
import logging
import select
import sys
import time

import prometheus_client as prometheus
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from t2t_keras.server.access import Access
from t2t_keras.server.errors import ApiError
from t2t_keras.server.requests import json_response
from t2t_keras.server.service import Service

CLIENT_GONE = 499  # As nginx logs it.

log = logging.getLogger(__name__)


class Metrics:
    def __init__(self, service: Service) -> None:
        self.registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self.requests = prometheus.Counter(
            "t2t_requests", "Requests.", ["route", "status"], registry=registry
        )
        self.seconds = prometheus.Histogram(
            "t2t_request_seconds", "Time to answer.", ["route"], registry=registry
        )
        gauges = {
            "t2t_waiting_texts": ("Texts under way.", lambda: service.scheduler.waiting_texts),
            "t2t_characters": (
                "Characters translated since the start.",
                lambda: service.characters,
            ),
            "t2t_documents": ("Documents that are kept.", lambda: len(service.uploads.by_id)),
        }
        for name, (meaning, read) in gauges.items():
            prometheus.Gauge(name, meaning, registry=registry).set_function(read)

    def response(self) -> Response:
        text = prometheus.generate_latest(self.registry)
        return Response(text, media_type=prometheus.CONTENT_TYPE_LATEST)


class Doorway:
    """Every request passes it. It turns away foreign pages, and notes how each was answered."""

    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics) -> None:
        self.app, self.access, self.metrics = app, access, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.monotonic(), CLIENT_GONE

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            self.access.check_origin(Headers(scope=scope))
            await self.app(scope, receive, noting)
        except ApiError as error:
            await json_response({"error": str(error)}, error.status)(scope, receive, noting)
        finally:
            seconds, route = time.monotonic() - start, getattr(scope.get("route"), "path", "other")
            self.metrics.requests.labels(route, status).inc()
            self.metrics.seconds.labels(route).observe(seconds)
            if _can_log():
                client, when = (scope.get("client") or "-")[0], time.strftime("%Y-%m-%dT%H:%M:%S%z")
                method = scope.get("method")
                log.info(f"{when} {client} {method} {route} {status} {seconds * 1000:.0f} ms")


def _can_log() -> bool:
    """A pipe that nobody reads would fill up, and stop the whole server."""
    with contextlib.suppress(OSError, ValueError):
        return bool(select.select([], [sys.stderr], [], 0)[1])
    return True
