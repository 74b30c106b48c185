"""Time two installed SageAttentions beside torch's attention, in one run.

    python benchmarks/attention.py STOCK PATCHED

Each is a folder that holds a ``sageattention`` package, as ``pip install --no-deps --target``
leaves it. Run this with a Python that has torch; it needs nothing of sagepatch.

A GPU slows down when it draws too much power, so one contestant's time depends on who ran before
it. In a round, each therefore runs twice, once after each of the others, and settles first.
"""

from __future__ import annotations

import argparse
import itertools
import multiprocessing
import statistics
import sys
import time
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

LENGTHS = (256, 512, 1024, 2048, 4096, 8192, 12288, 16384, 24576, 32768)
LONG = 4096
SHORT_TURN, LONG_TURN = 0.004, 0.08
"""Seconds. Short calls wait for the host, whose speed drifts, so they get many brief rounds."""
ROUND = ("torch", "stock", "patched", "torch", "patched", "stock")


class Case(NamedTuple):
    device: str
    shape: tuple[int, int, int, int]
    causal: bool


def use_folder(folder: Path) -> None:
    sys.path.insert(0, str(folder))


@lru_cache(maxsize=1)
def inputs(case: Case) -> list[Any]:
    import torch

    torch.manual_seed(0)
    return [torch.randn(case.shape, dtype=torch.bfloat16, device=case.device) for _ in "qkv"]


def seconds_per_call(contestant: str, case: Case, calls: int, settle: int) -> float:
    """Runs in the process that has the contestant's package."""
    import torch
    from sageattention import sageattn

    sdpa = torch.nn.functional.scaled_dot_product_attention
    attend = partial(sdpa if contestant == "torch" else sageattn, *inputs(case))
    for count in (settle, calls):
        start = time.perf_counter()
        for _ in range(count):
            attend(is_causal=case.causal)
        if case.device == "cuda":
            torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def race(workers: dict[str, Executor], case: Case, rounds: int) -> dict[str, float]:
    """Each contestant's median time for one call."""

    def timed(name: str, calls: int, settle: int) -> float:
        return workers[name].submit(seconds_per_call, name, case, calls, settle).result()

    is_long = case.shape[2] >= LONG
    seconds = LONG_TURN if is_long else SHORT_TURN
    calls = {name: max(1, round(seconds / timed(name, 2, 1))) for name in workers}
    times: dict[str, list[float]] = {name: [] for name in workers}
    for _ in range(rounds if is_long else 3 * rounds):
        turns = [(name, timed(name, calls[name], max(1, calls[name] // 2))) for name in ROUND]
        for name, values in times.items():
            values.append(statistics.fmean(took for who, took in turns if who == name))
    return {name: statistics.median(values) for name, values in times.items()}


def package_folder(text: str) -> Path:
    if not Path(text, "sageattention").is_dir():
        raise argparse.ArgumentTypeError(f"{text} holds no sageattention package")
    return Path(text).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("stock", type=package_folder)
    parser.add_argument("patched", type=package_folder)
    parser.add_argument("--lengths", type=int, nargs="+", default=LENGTHS)
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--heads", type=int, default=24)
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    args = parser.parse_args()
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        stock, patched = (
            stack.enter_context(ProcessPoolExecutor(1, spawn, use_folder, (folder,)))
            for folder in (args.stock, args.patched)
        )
        workers: dict[str, Executor] = {"torch": patched, "stock": stock, "patched": patched}
        print("size causal tokens  torch-ms stock/torch patched/torch stock/patched")
        for size, causal, length in itertools.product((128, 64), (False, True), args.lengths):
            case = Case(args.device, (args.batch, args.heads, length, size), causal)
            plain, theirs, ours = race(workers, case, args.rounds).values()
            print(
                f"{size:4} {causal!s:6} {length:6} {plain * 1000:9.4f} {theirs / plain:11.3f} "
                f"{ours / plain:13.3f} {theirs / ours:13.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
