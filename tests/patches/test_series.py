"""Keep the series, what the packages say of themselves, and the docs page in step."""

import re
import shutil
import subprocess
from pathlib import PurePosixPath

import pytest

from sagepatch.series import load_series
from tests.patches.helpers import FILES, ROOT, SERIES, added_files, changes

SAGEATTN3 = "sageattention3_blackwell/sageattn3"


@pytest.mark.parametrize("file", FILES)
def test_a_patch_adds_its_marker_to_each_package_that_it_changes(file):
    paths = {path for path, _, _ in changes(file)}
    markers = {path for path in paths if re.search(r"/_patches/(?!__init__)", path)}
    changed = {SAGEATTN3 if "3_blackwell" in path else "sageattention" for path in paths - markers}
    module = PurePosixPath(file).stem.replace("-", "_")
    assert markers == {f"{package}/_patches/{module}.py" for package in changed}


@pytest.mark.parametrize("package", ["sageattention", SAGEATTN3])
def test_the_packages_name_the_pinned_commit(package):
    stated = re.search(r'UPSTREAM_COMMIT = "(.*)"', added_files()[f"{package}/_provenance.py"])[1]
    assert stated == SERIES["upstream"]["commit"], "Update it in provenance.patch."


def test_together_the_packages_list_every_patch(packages):
    listed = {name for package in packages.values() for name in package.provenance.PATCHES}
    assert listed == {PurePosixPath(file).stem for file in FILES}


def test_the_docs_list_each_patch_in_order_with_its_targets():
    page = (ROOT / "docs" / "patches.md").read_text(encoding="utf-8")
    rows = re.findall(
        r"^\| \[.*?\]\(\.\./patches/(.*?)\) \| \S.*? \| (.*?) \| \S.* \|$", page, re.M
    )
    series = load_series(ROOT)
    expected = []
    for entry in series.entries:
        names = [target.name for target in series.targets if entry.selected_by(target)]
        expected.append(
            (entry.file, "all" if len(names) == len(series.targets) else ", ".join(names))
        )
    assert rows == expected


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
@pytest.mark.parametrize(
    ("macro", "launch", "settings"),
    [
        (3, "k<<<g,b,smem_max>>>(x,y);", "smem_max"),
        (3, "k<<<g,b,sMemSize>>>(x,y);", "sMemSize"),
        (4, "k<1,2,3><<<g,block>>>(x,f(y,z));", "block,0"),
        (5, "k<1,2,3,4><<<g,block>>>(x);", "block,0"),
        (7, "k<1,2,3,4,5,6><<<g,block>>>(x);", "block,0"),
    ],
)
def test_the_launch_macros_add_the_stream_inside_another_macro(macro, launch, settings):
    header = re.sub(r"#(include|pragma).*", "", added_files()["csrc/launch.cuh"])
    source = f"{header}#define OUTER(...) __VA_ARGS__\nOUTER(SAGE_ON_STREAM_{macro}(\n{launch}\n))"
    command = ["g++", "-E", "-P", "-pedantic-errors", "-x", "c++", "-"]
    expanded = subprocess.run(command, input=source, text=True, capture_output=True, check=True)
    expected = re.sub(r"\w+>>>", f"{settings},launch.stream>>>", launch) + "launch.check();"
    assert "".join(expanded.stdout.split()).endswith(expected)
