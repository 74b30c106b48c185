"""Run a nox session with nothing installed: python dev.py SESSION [ARGUMENTS]

nox goes into .nox/ on first use. With no session, this lists them.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".nox" / "_nox"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def main(words):
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("sagepatch needs Python 3.10 or later.")
    if not (HOME / "ready").exists():
        print("Installing nox into .nox/", flush=True)
        venv.create(HOME, clear=True, with_pip=True)
        if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "nox", "PyYAML"]):
            sys.exit("pip could not install nox. Check the connection, then try again.")
        (HOME / "ready").touch()
    session, *rest = words or [None]
    choice = (
        ["-s", session, "--", *(rest[1:] if rest[:1] == ["--"] else rest)] if session else ["-l"]
    )
    return subprocess.call([PYTHON, "-m", "nox", "-f", ROOT / "noxfile.py", *choice])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
