"""The demo: apply the example's series, build a wheel, install it and check a result."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from prepare import prepare

TARGET = "win-cu130" if sys.platform == "win32" else "linux-cu130"
CHECK = """
import torch, tiny_gain
devices = ["cpu", "cuda"] if ON_GPU else ["cpu"]
for device in devices:
    values = torch.arange(6.0, device=device).reshape(2, 3).t()  # Wrong without the patch.
    result = tiny_gain.gain(values, 2.5)
    print(f"gain({values.tolist()}, 2.5) on {device} = {result.tolist()}")
    torch.testing.assert_close(result, values * 2.5)
"""


def step(title, *command, **options):
    print(f"\n== {title}", flush=True)
    finished = subprocess.run([sys.executable, *command], text=True, **options)
    if finished.returncode:
        sys.exit(finished.returncode)
    return finished.stdout


def main(folder):
    import torch

    series, upstream = prepare(folder)
    sagepatch = ["-m", "sagepatch", "-C", series]
    tree, site = folder / "tree", folder / "site"
    on_gpu = torch.cuda.is_available()

    step("The series", *sagepatch, "targets")
    step("Apply it", *sagepatch, "apply", "--upstream", upstream, "--target", TARGET, "--out", tree)
    build = ["build", tree, "--python", sys.executable, "--out", folder, "--json"]
    arch = ["--arch", "native" if on_gpu else "8.9"]
    report = json.loads(step("Build a wheel", *sagepatch, *build, *arch, stdout=subprocess.PIPE))
    print(Path(report["wheel"]).name)
    install = ["install", "--quiet", "--no-index", "--no-deps", "--target", site, report["wheel"]]
    step("Install it", "-m", "pip", *install)
    env = {**os.environ, "PYTHONPATH": str(site)}
    step("Check a result", "-c", f"ON_GPU = {on_gpu}\n{CHECK}", env=env)
    print("\nThe demo passed.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="demo-", ignore_cleanup_errors=True) as scratch:
        main(Path(scratch))
