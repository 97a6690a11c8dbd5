"""Whether the models translate, and whether they are the versions that should."""

import asyncio
from typing import Any

from starlette.responses import Response

from t2t_keras.server.endpoints import Call
from t2t_keras.server.errors import ApiError
from t2t_keras.server.model import ServedModel
from t2t_keras.server.requests import json_response
from t2t_keras.server.scheduler import Job
from t2t_keras.server.service import Service


class Health:
    """It needs no key, so it names no path and no cause, and costs nothing while all is well."""

    def __init__(self, service: Service) -> None:
        self.service, self._known_faults = service, 0
        self._one_at_a_time = asyncio.Lock()

    async def answer(self, call: Call) -> Response:
        watchers = self.service.watchers
        models = {each.name: each.model for each in watchers if each.model}
        failing = await self._failing(models)
        report: dict[str, Any] = {
            "status": "failing" if failing else "ok",
            "versions": {name: model.version for name, model in models.items()},
        }
        troubles = {
            "failing": failing,
            "refused_versions": {each.name: each.refused for each in watchers if each.refused},
            "not_watched": [each.name for each in watchers if each.fault],
        }
        report |= {name: trouble for name, trouble in troubles.items() if trouble}
        return json_response(report, 503 if failing else 200)

    async def _failing(self, models: dict[str, ServedModel]) -> list[str]:
        """After a request has failed, a sentence shows whether it was the model's fault."""
        scheduler, failing = self.service.scheduler, []
        async with self._one_at_a_time:
            faults = scheduler.faults
            for name, model in models.items() if faults != self._known_faults else ():
                try:
                    await scheduler.in_thread(Job(), model.try_out)
                except ApiError:
                    failing.append(name)
            if not failing:
                self._known_faults = faults
        return failing
