import asyncio
import threading

from t2t_keras.config.server import ServerConfig
from t2t_keras.server.errors import TimedOutError
from t2t_keras.server.joining import Joiner
from t2t_keras.server.scheduler import ScheduledEngine, Scheduler, current_job
from t2t_keras.server.service import Service
from tests.server.test_scheduler import Held


class Busy:
    """A joiner whose turns are all taken, until `finish`."""

    def __init__(self, **settings):
        self.joiner = Joiner(ScheduledEngine(Held(), Scheduler(ServerConfig(**settings)), 1))
        self.calls, self.jobs, self.may_go = [], [], threading.Event()

    def upper(self, texts):
        self.calls.append(texts)
        self.jobs.append(current_job.get())
        self.jobs[-1].has_started = True
        self.may_go.wait()
        if "bad" in texts:
            raise ValueError
        return [text.upper() for text in texts]

    async def ask(self, *texts, settings="usual"):
        task = asyncio.create_task(self.joiner.run(settings, self.upper, list(texts)))
        await asyncio.sleep(0.01)
        return task

    async def __aenter__(self):
        self.first = [await self.ask("first") for _ in range(self.joiner.groups_at_once)]
        return self

    async def __aexit__(self, *error):
        self.may_go.set()

    async def finish(self, *tasks):
        self.may_go.set()
        return await asyncio.gather(*tasks, return_exceptions=True)


def test_waiting_requests_of_equal_settings_are_one_call_and_long_ones_go_alone():
    async def ask():
        async with Busy() as busy:
            tasks = [await busy.ask("a", "b"), await busy.ask("c", settings="other")]
            tasks += [await busy.ask("d" * 3000), await busy.ask(), await busy.ask("e")]
            assert await busy.finish(*tasks) == [["A", "B"], ["C"], ["D" * 3000], [], ["E"]]
            assert all(x in busy.calls for x in (["a", "b", "e"], ["c"], ["d" * 3000]))

    asyncio.run(ask())


def test_a_request_that_fails_or_leaves_does_not_touch_those_joined_with_it():
    async def ask():
        async with Busy() as busy:
            good, gone, bad = [await busy.ask(text) for text in ("good", "gone", "bad")]
            gone.cancel()
            await asyncio.wait([gone])
            answer, error = await busy.finish(good, bad)
            assert answer == ["GOOD"] and error.status == 500
            assert ["good", "bad"] in busy.calls

    asyncio.run(ask())


def test_joined_requests_time_out_and_their_work_ends():
    async def ask():
        async with Busy(timeout_seconds=1) as busy:
            (error, *_) = await asyncio.gather(*busy.first, return_exceptions=True)
            assert isinstance(error, TimedOutError) and error.has_started
            assert all(job.is_over for job in busy.jobs)
            assert await busy.finish(await busy.ask("later")) == [["LATER"]]
            assert busy.joiner.scheduler.waiting_texts == 0

    asyncio.run(ask())


def test_a_request_gets_the_text_that_it_gets_alone(fast_models, tmp_path):
    config = ServerConfig(glossary_dir=str(tmp_path), correction_dir=str(tmp_path))
    service = Service({"en_de": fast_models[0]}, config)

    async def ask():
        await service.watchers[0].refresh()
        (direction,) = service.directions()

        async def texts(text, options):
            (results,) = await service.translate(direction, [text], **options)
            return [each.text for each in results]

        text = "Hi. Yes. No. Where is <k>the dog</k>?"
        options = [{}, {"split_sentences": False}, {"n_best": 3}]
        options += [{"tags": "xml", "ignored_tags": ["k"]}]
        asked = [(text, each) for each in options] + [("Open %s", {})]
        alone = [await texts(*each) for each in asked]
        assert len(set(map(tuple, alone))) == len(asked)
        assert await asyncio.gather(*(texts(*each) for each in asked)) == alone

    asyncio.run(ask())
    service.uploads.close()
