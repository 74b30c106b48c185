"""A kernel module that does not import says why."""

import importlib

import pytest

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def fail_to_import(sage, kernel, error):
    try:
        raise error
    except BaseException:
        sage.kernel_imports.record(kernel)


def test_a_broken_module_warns_at_once_and_names_the_cause(sage):
    (sage.folder / "_qattn_sm1.py").touch()
    importlib.invalidate_caches()
    error = ImportError("undefined symbol: _ZN3c10")
    with pytest.warns(RuntimeWarning, match="SM1 kernel is not available.*undefined symbol"):
        fail_to_import(sage, "sm1", error)
    with pytest.raises(AssertionError, match="undefined symbol") as raised:
        sage.kernel_imports.require("sm1", False)
    assert raised.value.__cause__ is error


def test_a_module_that_was_left_out_is_quiet_until_it_is_needed(sage):
    fail_to_import(sage, "sm2", ImportError("cannot import name"))
    with pytest.raises(AssertionError, match="this build leaves it out"):
        sage.kernel_imports.require("sm2", False)


def test_ctrl_c_is_not_swallowed(sage):
    with pytest.raises(KeyboardInterrupt):
        fail_to_import(sage, "sm3", KeyboardInterrupt())
