"""Build with the source's own setup.py and build_ext, in the user's interpreter.

Three things differ from a plain run, so that both builds do the same work: torch reports a GPU,
a fixed list of architectures is narrowed to the one asked for, and nothing is downloaded.
"""

from __future__ import annotations

import json
import re
import runpy
import sys
from pathlib import Path
from typing import Any

ARCH_FLAG = re.compile(r"-gencode|--generate-code|arch=compute_")


def narrow(extension: Any, wanted: list[str], asked: set[str]) -> None:
    flags = extension.extra_compile_args
    words = [str(word) for word in flags.get("nvcc", ())] if isinstance(flags, dict) else []
    if set(re.findall(r"arch=compute_(\d+)", " ".join(words))) - asked:
        kept = [word for word in words if not ARCH_FLAG.match(word)]
        extension.extra_compile_args = {**flags, "nvcc": kept + wanted}


def main(request: dict[str, Any]) -> None:
    tools = runpy.run_path(request["declare"])
    clones: list[str] = []
    torch, setup = tools["prepare"](request, clones)
    capability = list(request["archs"].values())[-1]
    tools["pretend_gpu"](torch, capability and tuple(capability))
    arguments = tools["run_setup"](Path(request["root"]), False)
    for extension in arguments.get("ext_modules") or ():
        narrow(extension, request["flags"].get(extension.name, []), set(request["asked"]))
        for clone in clones:
            folders = map(str, extension.include_dirs)
            extension.include_dirs = [one.replace(clone, request["cutlass"]) for one in folders]
    commands = {**(arguments.get("cmdclass") or {}), "bdist_wheel": tools["plain_wheel"]()}
    setup(
        **{**arguments, "cmdclass": commands, "script_args": ["bdist_wheel", "-d", request["out"]]}
    )


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_bytes()))
