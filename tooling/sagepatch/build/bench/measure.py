"""Measure the processes that a block of code starts: time, memory and each compile job."""

from __future__ import annotations

import os
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import TypeVar

import psutil

T = TypeVar("T")
INTERVAL = 0.1
_SOURCE = re.compile(r".*\.(?:cu|cpp|cc|cxx|c)$")
_SHELLS = ("sh", "bash", "dash", "cmd.exe")


@dataclass(frozen=True)
class TimedJob:
    source: str
    start: float
    end: float
    peak_memory: int


@dataclass(frozen=True, kw_only=True)
class Measurement:
    wall_seconds: float
    cpu_seconds: float
    peak_memory: int
    """Of all processes together."""
    cpu_by_program: Mapping[str, float]
    jobs: tuple[TimedJob, ...]

    @property
    def peak_job_memory(self) -> int:
        return max((job.peak_memory for job in self.jobs), default=0)

    @property
    def device_seconds(self) -> float:
        """The CPU time of the two programs that make GPU code. No builder can avoid them."""
        return sum(self.cpu_by_program.get(name, 0) for name in ("cicc", "ptxas"))


class _Sampler(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.began = time.monotonic()
        self.finished = threading.Event()
        self.peak = 0
        self.cpu: dict[tuple[int, float], tuple[str, float]] = {}
        self.jobs: dict[int, TimedJob] = {}

    def run(self) -> None:
        while not self.finished.wait(INTERVAL):
            self._sample(time.monotonic() - self.began)

    def _sample(self, now: float) -> None:
        job_of: dict[int, int] = {}
        memory: Counter[int] = Counter()
        for child in psutil.Process().children(recursive=True):  # Parents come first.
            with suppress(psutil.Error), child.oneshot():
                name = child.name().removesuffix(".exe")
                self.cpu[child.pid, child.create_time()] = (name, sum(child.cpu_times()[:2]))
                job = job_of.get(child.ppid()) or self._job(child, now)
                job_of[child.pid] = job
                memory[job] += child.memory_info().rss
        self.peak = max(self.peak, sum(memory.values()))
        for job in memory.keys() - {0}:
            seen = self.jobs[job]
            self.jobs[job] = TimedJob(
                seen.source, seen.start, now, max(seen.peak_memory, memory[job])
            )

    def _job(self, child: psutil.Process, now: float) -> int:
        """A job is the outermost process that compiles a source file; 0 stands for none."""
        if child.pid not in self.jobs:
            words = child.cmdline() if child.name() not in _SHELLS else []
            sources = [word for word in words if _SOURCE.match(word)]
            compiles = {"-c", "/c"} & set(words) and "--dryrun" not in words
            if not sources or not compiles or "CMakeC" in sources[-1]:
                return 0
            self.jobs[child.pid] = TimedJob(PurePath(sources[-1]).name, now, now, 0)
        return child.pid


def measure(work: Callable[[], T]) -> tuple[T, Measurement]:
    """Memory and jobs are sampled. CPU time is exact, except on Windows, where it is sampled."""
    sampler, before = _Sampler(), os.times()
    sampler.start()
    try:
        result = work()
    finally:
        wall = time.monotonic() - sampler.began
        sampler.finished.set()
        sampler.join()
    after = os.times()
    by_program: dict[str, float] = {}
    for name, seconds in sampler.cpu.values():
        by_program[name] = by_program.get(name, 0) + seconds
    return result, Measurement(
        wall_seconds=wall,
        cpu_seconds=sum(after[2:4]) - sum(before[2:4]) or sum(by_program.values()),
        peak_memory=sampler.peak,
        cpu_by_program=by_program,
        jobs=tuple(sorted(sampler.jobs.values(), key=lambda job: job.start)),
    )
