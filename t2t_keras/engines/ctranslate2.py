"""The engine that runs CTranslate2, with our search as far as its options allow."""

import contextlib
import copy
import ctypes
import logging
import math
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import ctranslate2
import numpy as np

from t2t_keras.base.errors import UserError, is_out_of_memory
from t2t_keras.engines.engine import Sampler
from t2t_keras.storage.ctranslate2 import converted, export_info, require_support
from t2t_keras.storage.ctranslate2_spec import count_positions
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.splitting import Hypothesis, Ids

BATCH_PIECES = 512  # Of the sources, with padding. Larger batches fall out of a CPU's cache.
GREEDY_BATCH_PIECES = 4096  # One beam has too few rows to be worth reading the weights for.
GPU_BATCH_PIECES = 8192
SCORED_PIECES = 1024
# With fewer pieces, padding included, oneDNN computes attention with another kernel. That changes
# the last bit, which int8 may round to another number, and the beam follow to another text.
SHORT_SOURCE = 16


class CTranslate2Engine:
    fills_workers = True  # One call is cut up for all workers. A server has other calls for them.

    def __init__(self, trained: TrainedModel) -> None:
        self.translator, self.config = load_translator(trained), trained.info.decoding
        self.trained, (self.source, self.target) = trained, trained.vocabularies
        self._ids = {piece: number for number, piece in enumerate(self.target.pieces)}
        info = export_info(trained.ctranslate2) if trained.ctranslate2 else trained.info
        self.workers = self.translator.num_translators
        self._longest = count_positions(info) - 1

    def with_settings_of(self, trained: TrainedModel) -> Self:
        other = copy.copy(self)
        other.config, other.source = trained.info.decoding, trained.vocabularies.source
        return other

    def search(
        self, sources: Sequence[Ids], n_best: int, openings: Sequence[Ids] = ()
    ) -> list[list[Hypothesis]]:
        # Every beam has to go through the opening, so a narrow one saves much.
        beam_size = n_best if openings else self.config.beam_size
        framed = list(map(self.source.framed, sources))
        batches = [part for rows in self._batches(sources) for part in self._apart(rows, framed)]
        found = self._search(sources, batches, beam_size, openings)
        # A batch has one limit, its longest source's. Who needed more than its own goes again.
        over = [
            row
            for row, hypotheses in found.items()
            if any(len(each.ids) > self._limit(sources[row]) + 1 for each in hypotheses[:n_best])
        ]
        found |= self._search(sources, [[row] for row in over], beam_size, openings)
        return [found[row][:n_best] for row in range(len(sources))]

    def sampler(self, temperature: float, top_p: float, seed: int) -> Sampler:
        # A worker takes the seed once, as it first draws. So each seed needs a new one, and
        # only one, since several would take the batches in any order.
        ctranslate2.set_random_seed(seed)
        worker = copy.copy(self)
        worker.translator = load_translator(self.trained, one_worker=True)
        options = {"sampling_topk": 0, "sampling_temperature": temperature, "sampling_topp": top_p}

        def sample(sources: Sequence[Ids]) -> list[Ids]:
            drawn = worker._translate(sources, list(worker._batches(sources)), 1, (), **options)
            end = self.target.end_id
            return [
                [*self._without_end(drawn[row].hypotheses[0])[: self._limit(source)], end]
                for row, source in enumerate(sources)
            ]

        return sample

    def _without_end(self, pieces: list[str]) -> Ids:
        return [each for each in map(self._ids.__getitem__, pieces) if each != self.target.end_id]

    def _batches(self, sources: Sequence[Ids]) -> Iterator[list[int]]:
        """The longest first, and at least one for each worker, so that all end together."""
        pieces = BATCH_PIECES if self.config.beam_size > 1 else GREEDY_BATCH_PIECES
        pieces = pieces if self.translator.device == "cpu" else GPU_BATCH_PIECES
        workers = self.workers if self.fills_workers else 1
        most = min(self.config.batch_size, -(-len(sources) // workers))
        left = sorted(range(len(sources)), key=lambda row: -len(sources[row]))
        while left:
            rows = min(most, max(1, pieces // len(self.source.framed(sources[left[0]]))))
            yield left[:rows]
            del left[:rows]

    def _apart(self, rows: Sequence[int], framed: Sequence[Ids]) -> list[list[int]]:
        """The long sources and the short ones, so that no result depends on its batch."""
        if self.translator.device != "cpu":
            return [list(rows)]
        long = [row for row in rows if len(framed[row]) >= SHORT_SOURCE]
        short = [row for row in rows if len(framed[row]) < SHORT_SOURCE]
        return [each for each in (long, short) if each]

    def _search(
        self,
        sources: Sequence[Ids],
        batches: list[list[int]],
        beam_size: int,
        openings: Sequence[Ids],
    ) -> dict[int, list[Hypothesis]]:
        results = self._translate(sources, batches, beam_size, openings)
        return {row: self._ranked(sources[row], result) for row, result in results.items()}

    def _translate(
        self,
        sources: Sequence[Ids],
        batches: list[list[int]],
        beam_size: int,
        openings: Sequence[Ids],
        **options: float,
    ) -> dict[int, Any]:
        started: dict[int, Any] = {}
        for rows in batches:
            results = self.translator.translate_batch(
                [self._source_pieces(self.source.framed(sources[row])) for row in rows],
                [self._target_pieces(openings[row]) for row in rows] if openings else None,
                beam_size=beam_size,
                # Its own penalty is not the paper's, so the whole beam comes back without one.
                num_hypotheses=beam_size,
                length_penalty=0,
                no_repeat_ngram_size=self.config.no_repeat_ngram,
                max_input_length=0,
                max_decoding_length=self._limit(sources[rows[0]]),
                return_end_token=True,
                return_scores=True,
                asynchronous=True,
                **options,
            )
            started |= dict(zip(rows, results, strict=True))
        return {row: each.result() for row, each in started.items()}

    def _ranked(self, source: Ids, result: Any) -> list[Hypothesis]:
        ranked = []
        for pieces, log_probability in zip(result.hypotheses, result.scores, strict=True):
            ids = [self._ids[piece] for piece in pieces]
            if ids[-1:] != [self.target.end_id]:  # It was cut at the limit, and has to end there.
                ids.append(self.target.end_id)
                (log_probability,) = self.score([(self.source.framed(source), ids)])
            penalty = self.config.length_penalty(len(ids))
            ranked.append(Hypothesis(ids, log_probability / penalty))
        return sorted(ranked, key=lambda each: -each.score)

    def _limit(self, source: Ids) -> int:
        return min(len(source) + self.config.extra_length, self._longest)

    def score(self, pairs: Sequence[tuple[Ids, Ids]]) -> list[float]:
        results = self.translator.score_batch(
            [self._source_pieces(source) for source, _ in pairs],
            [self._target_pieces(target) for _, target in pairs],
            max_batch_size=SCORED_PIECES,
            batch_type="tokens",
            max_input_length=0,
        )
        scored = zip(results, pairs, strict=True)
        return [math.fsum(each.log_probs[: len(target)]) for each, (_, target) in scored]

    def align(self, pairs: Sequence[tuple[Ids, Ids]], all_layers: bool = False) -> list[np.ndarray]:
        weights: dict[int, np.ndarray] = {}
        for rows in self._apart(range(len(pairs)), [source for source, _ in pairs]):
            weights.update(zip(rows, self._align([pairs[row] for row in rows]), strict=True))
        return [weights[row] for row in range(len(pairs))]

    def _align(self, pairs: Sequence[tuple[Ids, Ids]]) -> list[np.ndarray]:
        results = self.translator.translate_batch(
            [self._source_pieces(source) for source, _ in pairs],
            [[self.target.pieces[each] for each in target] for _, target in pairs],
            beam_size=1,
            max_batch_size=SCORED_PIECES,
            batch_type="tokens",
            max_input_length=0,
            max_decoding_length=max(len(target) for _, target in pairs),
            return_attention=True,
            return_end_token=True,
        )
        found = (
            np.array(result.attention[0][: len(target)], np.float32)
            for result, (_, target) in zip(results, pairs, strict=True)
        )
        # It leaves out the column of the end piece that it added, which has all the rest.
        return [np.hstack([x, np.maximum(0, 1 - x.sum(1, keepdims=True))]) for x in found]

    def _source_pieces(self, framed: Ids) -> list[str]:
        """CTranslate2 adds the end piece itself."""
        return [self.source.pieces[each] for each in framed if each != self.source.end_id]

    def _target_pieces(self, framed: Ids) -> list[str]:
        return [self.target.pieces[each] for each in framed if each != self.target.end_id]


CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")  # What `docker run --cpus` sets.
FEW_CORES = 4

log = logging.getLogger(__name__)


def load_translator(trained: TrainedModel, one_worker: bool = False) -> ctranslate2.Translator:
    require_support(trained.info.architecture, trained.info.task, "give --engine=tensorflow")
    if ctranslate2.get_cuda_device_count():
        try:
            load_cublas()
            translator = _load(trained, "cuda", one_worker)
            # It opens CUDA's libraries only when it first computes.
            translator.translate_batch(
                [trained.vocabularies.source.pieces[-1:]], max_decoding_length=1
            )
            return translator
        except (OSError, RuntimeError, ValueError, UserError) as error:
            cause = " ".join(str(error.__context__ or error).split())
            log.warning(
                f"CTranslate2 cannot use the GPU ({cause}), so it runs on the CPU: it needs free "
                "memory there, and CUDA 12's cuBLAS, which the extra `gpu` installs on Linux."
            )
    return _load(trained, "cpu", one_worker)


def load_cublas() -> None:
    """CTranslate2 opens it by name alone, which finds pip's copy only if that is loaded already."""
    for folder in sys.path:
        if (library := Path(folder, "nvidia/cublas/lib/libcublas.so.12")).is_file():
            ctypes.CDLL(str(library.resolve()))
            return


def _load(trained: TrainedModel, device: str, one_worker: bool) -> ctranslate2.Translator:
    asked = trained.info.decoding.quantization
    has_int8 = "int8_float32" in ctranslate2.get_supported_compute_types(device)
    if asked == "auto" and not trained.ctranslate2:
        asked = "int8" if device == "cpu" and has_int8 else "float32"
    folder = trained.ctranslate2 or converted(trained, asked)
    compute_type = {"auto": "default", "int8": "int8_float32" if has_int8 else "float32"}
    # Workers share the weights, and gain more from a core than a further thread does.
    cores = usable_cores()
    threads = cores if one_worker else 1 if cores <= FEW_CORES else 2
    try:
        return ctranslate2.Translator(
            str(folder),
            device,
            compute_type=compute_type.get(asked, asked),
            inter_threads=cores // threads if device == "cpu" else 1,
            intra_threads=threads,
            max_queued_batches=-1,
        )
    except (RuntimeError, ValueError) as error:
        if is_out_of_memory(error):
            raise
        mend = "export it again" if trained.ctranslate2 else "remove that folder of the cache"
        raise UserError(f"{folder} does not load ({str(error).strip()[:200]}): {mend}.") from None


def usable_cores() -> int:
    """Those that this process may run on, within its container's quota."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):
        quota, period = map(int, CPU_QUOTA.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores
