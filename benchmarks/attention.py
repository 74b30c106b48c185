"""Time installed SageAttentions beside torch's attention and comfy-kitchen's, in one run.

    python benchmarks/attention.py STOCK [OTHER ...] PATCHED [--table lengths models choice]

Each is a folder that holds a ``sageattention`` package, as ``pip install --no-deps --target``
leaves it. Nothing is built. Run this with a Python that has torch; sagepatch need not be installed.

lengths  sageattn of the first and of the last package, from 256 tokens up
models   time, preparation and memory of each package's kernels, on the shapes of real models
choice   whether the last package's sageattn picks the faster of torch and its own kernels
"""

from __future__ import annotations

import argparse
import importlib.util
import itertools
import math
import multiprocessing
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import torch

# The self-test's worker measures in the same way, and imports nothing else of sagepatch.
sys.path.append(str(Path(__file__).resolve().parents[1] / "tooling/sagepatch/selftest"))
from worker import packages, speed, timing

sdpa = torch.nn.functional.scaled_dot_product_attention

PACKAGE = "sageattention"
LENGTHS = (256, 512, 1024, 2048, 4096, 8192, 12288, 16384, 24576, 32768)
# Batch, heads, queries, keys and head size.
MODELS = {
    "sdxl": (2, 10, 4096, 4096, 64),
    "flux": (1, 24, 4608, 4608, 128),
    "wan-text": (1, 40, 32760, 512, 128),
    "wan-480p": (1, 40, 32760, 32760, 128),
    "wan-720p": (1, 40, 75600, 75600, 128),
}
PATHS = {
    "kernels": "sageattn",
    "fp16": "sageattn_qk_int8_pv_fp16_cuda",
    "triton": "sageattn_qk_int8_pv_fp16_triton",
}
# Tokens before heads, heads before tokens, and the first passed as the second by a transposed view.
LAYOUTS = ("NHD", "HND", "view")
LONG = 4096
SHORT_TURN_MS = 4
LONG_TURN_MS = 60
PROFILED_CALLS = 3


class Case(NamedTuple):
    device: str
    shape: tuple[int, ...]
    causal: bool = False
    layout: str = "view"


class Contestant(NamedTuple):
    """``path`` is torch, torch-contiguous, comfy-kitchen, default (sageattn as it comes), or a
    key of PATHS."""

    package: str
    path: str


# These run in the process that has the contestant's package.


def use_folder(folder: Path) -> None:
    sys.path.insert(0, str(folder))


@lru_cache(maxsize=1)
def inputs(case: Case) -> list[Any]:
    torch.cuda.empty_cache()  # The processes share one GPU's memory.
    torch.manual_seed(0)
    views = timing.random_inputs(case.shape, torch.bfloat16, case.device)
    if case.layout == "NHD":
        return [view.transpose(1, 2) for view in views]
    if case.layout == "HND":
        return [view.contiguous() for view in views]
    return views


def torch_on_tokens_first(q: Any, k: Any, v: Any, is_causal: bool) -> Any:
    out = sdpa(q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2), is_causal=is_causal)
    return out.transpose(1, 2)


def torch_contiguous(q: Any, k: Any, v: Any, is_causal: bool) -> Any:
    """Torch lays its output out as Q is, so after a view this copies."""
    return sdpa(q, k, v, is_causal=is_causal).contiguous()


def make_call(path: str, case: Case) -> Any:
    if path == "comfy-kitchen":
        return partial(speed.comfy_kitchen_attention(), *inputs(case))
    return partial(function_for(path, case.layout), *inputs(case), is_causal=case.causal)


def function_for(path: str, layout: str) -> Any:
    if path == "torch-contiguous":
        return torch_contiguous
    if path == "torch" and layout == "NHD":
        return torch_on_tokens_first
    if path == "torch":
        return sdpa
    if path == "default":
        function = packages.entry_point(PACKAGE, "sageattn", strict=False, short_to_torch=True)
    else:
        function = packages.entry_point(PACKAGE, PATHS[path], strict=True, short_to_torch=False)
    if layout == "NHD":
        return partial(function, tensor_layout="NHD")
    return function


def warm_up(path: str, case: Case) -> str | None:
    """Return the reason if this contestant cannot run."""
    try:
        make_call(path, case)()
        timing.synchronize()
    except Exception as error:
        return f"{type(error).__name__}: {error}".splitlines()[0][:100]
    return None


def milliseconds(path: str, case: Case, calls: int) -> float:
    return timing.milliseconds_per_call(make_call(path, case), calls)


def costs(path: str, case: Case) -> dict[str, float]:
    """A call's memory and launches, and its preparation: GPU time outside the longest kernel."""
    if case.device != "cuda":
        return {}
    call = make_call(path, case)
    found = {"MiB": timing.peak_memory(call) / 2**20}
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(PROFILED_CALLS):
            call()
        timing.synchronize()
    launches = [event for event in profile.events() if event.device_type.name == "CUDA"]
    microseconds: Counter[str] = Counter()
    for launch in launches:
        microseconds[launch.name] += launch.time_range.elapsed_us()
    if launches:
        found["launches"] = len(launches) / PROFILED_CALLS
        preparation = sum(microseconds.values()) - max(microseconds.values())
        found["prep-ms"] = preparation / 1000 / PROFILED_CALLS
    return found


# The rest runs in the main process.


class Bench:
    def __init__(self, workers: dict[str, Executor], args: argparse.Namespace) -> None:
        self.workers = workers
        self.args = args
        self.first = next(iter(workers))
        self.last = next(reversed(workers))
        self.torch = Contestant(self.last, "torch")

    def start(self, function: Any, who: Contestant, *arguments: Any) -> Any:
        return self.workers[who.package].submit(function, who.path, *arguments)

    def race(self, contestants: list[Contestant], case: Case) -> dict[Contestant, float]:
        """The median milliseconds of each contestant that can run."""

        def timer(who: Contestant, calls: int) -> float:
            return self.start(milliseconds, who, case, calls).result()

        # All at once, since each process may have Triton kernels to compile.
        warming = {who: self.start(warm_up, who, case) for who in contestants}
        timers = {}
        for who, future in warming.items():
            if future.result() is None:
                timers[who] = partial(timer, who)
            else:
                print(f"{who.package} {who.path} did not run. {future.result()}", file=sys.stderr)
        if case.shape[2] >= LONG:
            return timing.race(timers, self.args.rounds, LONG_TURN_MS)
        # Short calls wait for the host, whose speed drifts, so they get many brief rounds.
        return timing.race(timers, 3 * self.args.rounds, SHORT_TURN_MS)

    def cases(self) -> Iterator[tuple[str, Case]]:
        """Yield the start of each row of the lengths, and its case."""
        args = self.args
        causal_or_not = (False,) if args.keys else (False, True)
        grid = itertools.product(args.layouts, args.sizes, causal_or_not, args.lengths)
        for layout, size, causal, length in grid:
            shape = (args.batch, args.heads, length, args.keys or length, size)
            row = f"{size:4} {causal!s:6} {length:6}"
            yield row, Case(args.device, shape, causal, layout)

    def lengths(self) -> None:
        print("size causal tokens  torch-ms stock/torch patched/torch stock/patched layout")
        ways = [self.torch, Contestant(self.first, "default"), Contestant(self.last, "default")]
        for row, case in self.cases():
            times = self.race(ways, case)
            plain, stock, ours = (times.get(who, math.nan) for who in ways)
            ratios = f"{stock / plain:11.3f} {ours / plain:13.3f} {stock / ours:13.3f}"
            print(f"{row} {plain:9.4f} {ratios} {case.layout}", flush=True)

    def choice(self) -> None:
        print("size causal tokens  torch-ms kernels-ms sageattn-ms    over-faster with-copy layout")
        ways = [self.torch, Contestant(self.last, "kernels"), Contestant(self.last, "default")]
        with_copy = Contestant(self.last, "torch-contiguous")
        for row, case in self.cases():
            rivals = [with_copy] if case.layout == "view" else []
            times = self.race(ways + rivals, case)
            plain, kernels, chosen = (times.get(who, math.inf) for who in ways)
            over_faster = chosen / min(plain, kernels)
            over_copy = chosen / min(times.get(with_copy, plain), kernels)
            figures = f"{plain:9.4f} {kernels:10.4f} {chosen:11.4f}"
            ratios = f"{over_faster:14.3f} {over_copy:9.3f}"
            print(f"{row} {figures} {ratios} {case.layout}", flush=True)

    def models(self) -> None:
        rivals = [self.torch]
        if importlib.util.find_spec("comfy_kitchen"):
            rivals.append(Contestant(self.last, "comfy-kitchen"))
        contestants = list(rivals)
        for path, package in itertools.product(self.args.paths, self.workers):
            contestants.append(Contestant(package, path))
        print(f"{'model':9}{'path':14}{'package':16}", *(f"{name:>10}" for name in COLUMNS))
        for model in self.args.models:
            case = Case(self.args.device, MODELS.get(model) or parse_shape(model))
            figures = {}
            for who, took in self.race(contestants, case).items():
                figures[who] = {"ms": took, **self.start(costs, who, case).result()}
            for who, own in figures.items():
                add_ratios(own, "torch", figures.get(self.torch), ("ms", "MiB"))
                add_ratios(own, "kitchen", figures.get((self.last, "comfy-kitchen")), ("ms",))
                package = "-"
                if who not in rivals:
                    package = who.package
                    first = figures.get((self.first, who.path))
                    add_ratios(own, "first", first, ("ms", "prep-ms"))
                print(f"{model:8} {who.path:13} {package:16}", *cells(own), flush=True)


# Each column's name, and the decimals that it shows.
COLUMNS = {
    "ms": 3,
    "prep-ms": 3,
    "launches": 0,
    "MiB": 0,
    "ms/first": 3,
    "prep-ms/first": 3,
    "ms/torch": 3,
    "MiB/torch": 2,
    "ms/kitchen": 3,
}


def add_ratios(own: dict[str, float], name: str, other: Any, figures: tuple[str, ...]) -> None:
    for figure in figures:
        if other and other.get(figure) and figure in own:
            own[f"{figure}/{name}"] = own[figure] / other[figure]


def cells(figures: dict[str, float]) -> list[str]:
    row = []
    for name, decimals in COLUMNS.items():
        text = f"{figures[name]:.{decimals}f}" if name in figures else "-"
        row.append(text.rjust(max(10, len(name))))
    return row


def parse_shape(text: str) -> tuple[int, ...]:
    batch, heads, queries, keys, head_size = map(int, text.split("x"))
    return batch, heads, queries, keys, head_size


def model_or_shape(text: str) -> str:
    if text not in MODELS:
        parse_shape(text)
    return text


def package_folder(text: str) -> Path:
    if not Path(text, PACKAGE).is_dir():
        raise argparse.ArgumentTypeError(f"{text} holds no sageattention package")
    return Path(text).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("folders", type=package_folder, nargs="+", metavar="FOLDER")
    add("--table", choices=("lengths", "models", "choice"), nargs="+", default=["lengths"])
    add("--lengths", type=int, nargs="+", default=LENGTHS)
    add("--batch", type=int, default=2, help="for the lengths")
    add("--heads", type=int, default=24, help="for the lengths")
    add("--sizes", type=int, nargs="+", default=(128, 64), help="head sizes, for the lengths")
    add("--keys", type=int, help="make the lengths cross attention to so many keys")
    add("--layouts", choices=LAYOUTS, nargs="+", default=["view"], help="for the lengths")
    add(
        "--models",
        type=model_or_shape,
        nargs="+",
        default=list(MODELS),
        help=f"{', '.join(MODELS)}, or BATCHxHEADSxQUERIESxKEYSxSIZE",
    )
    add("--paths", choices=[*PATHS, "default"], nargs="+", default=list(PATHS))
    add("--rounds", type=int, default=12)
    add("--device", choices=("cuda", "cpu"), default="cuda")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    # The packages share one name, so each needs a process of its own.
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        workers: dict[str, Executor] = {}
        for number, folder in enumerate(args.folders, 1):
            worker = ProcessPoolExecutor(1, spawn, use_folder, (folder,))
            workers[f"{number}:{folder.name}"] = stack.enter_context(worker)
        bench = Bench(workers, args)
        for table in args.table:
            getattr(bench, table)()


if __name__ == "__main__":
    main()
