"""Make DIR/upstream, a git repository of the example, and DIR/series, a series on it.

Usage: python prepare.py DIR
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SETTINGS = ("user.name=Example", "user.email=example@example.com", "commit.gpgsign=false")


def prepare(folder):
    """Return the series' folder and the repository."""
    series, upstream = folder.resolve() / "series", folder.resolve() / "upstream"
    shutil.copytree(HERE / "upstream", upstream, ignore=shutil.ignore_patterns("__pycache__"))
    git = ["git", "-C", upstream, *(word for one in SETTINGS for word in ("-c", one))]
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-q", "--no-verify", "-m", "Start"]):
        subprocess.run([*git, *words], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()

    shutil.copytree(HERE / "patches", series / "patches")
    text = (HERE / "series.yaml").read_text(encoding="utf-8").split("\n", 1)[1]
    text = text.replace("url: upstream", f"url: {json.dumps(str(upstream))}")
    (series / "series.yaml").write_text(text.replace("0" * 40, commit), encoding="utf-8")
    return series, upstream


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1], "upstream").exists():
        sys.exit("Usage: python prepare.py DIR, where DIR is a new folder")
    prepare(Path(sys.argv[1]))
