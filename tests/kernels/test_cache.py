"""The cache of compiled kernels, in a small package that is installed, upgraded and damaged."""

import errno
import importlib
import re
import shutil
import sys
from pathlib import Path

import numba
import pytest

from interplay import kernels

KERNEL = """
from .amount import amount
from .jit import kernel

@kernel
def add(value):
    return value + amount()
"""
HELPER = """
from .jit import inline

@inline
def amount():
    return {}
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    folder = tmp_path / "installed"
    folder.mkdir()
    for name in ("__init__.py", "jit.py", "internals.py"):
        shutil.copy(Path(kernels.__file__).with_name(name), folder)
    (folder / "add.py").write_text(KERNEL)
    (folder / "amount.py").write_text(HELPER.format(1))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    return folder


def run(value=10):
    """Import the package anew. Return the kernel's result, and whether it came from the cache."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "installed"]:
        del sys.modules[name]
    add = importlib.import_module("installed.add").add
    return add(value), bool(add.stats.cache_hits)


def test_each_signature_is_compiled_once(package):
    assert [run(10), run(0.5), run(10), run(0.5)] == [(11, False), (1.5, False), (11, True), (1.5, True)]


def test_an_upgrade_of_only_a_helper_or_of_numba_compiles_again(package, monkeypatch):
    run()
    (package / "amount.py").write_text(HELPER.format(2))
    assert [run(), run()] == [(12, False), (12, True)]
    monkeypatch.setattr(numba, "__version__", "99")
    assert run() == (12, False)


@pytest.mark.parametrize("damage", [lambda _: b"", lambda code: code[:-9], lambda code: code[:99] + b"??" + code[101:]])
def test_a_damaged_kernel_is_compiled_again(damage, package):
    run()
    (path,) = (package / "__pycache__").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [(11, False), (11, True)]


def test_an_upgrade_on_a_full_disk_never_runs_the_old_code(package, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run()
    (package / "amount.py").write_text(HELPER.format(2))
    monkeypatch.setattr(Path, "write_bytes", fail)
    assert [run(), run()] == [(12, False), (12, False)]


@pytest.mark.parametrize("has_home", [True, False])
def test_a_read_only_install_caches_in_the_home_folder_or_not_at_all(has_home, package, tmp_path):
    (package / "__pycache__").touch()  # A file in a folder's place stops even the superuser.
    if not has_home:
        (tmp_path / "home").touch()
    assert [run(), run()] == [(11, False), (11, has_home)]


def test_kernels_compile_where_the_user_has_disabled_numba(package, monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", True)
    assert [run(), run()] == [(11, False), (11, True)]
    assert numba.config.DISABLE_JIT


def test_only_one_module_uses_the_private_parts_of_numba():
    documented = r"numba\.core import (cgutils|event)$"
    sources = {path.name: path.read_text() for path in Path(kernels.__file__).parents[1].rglob("*.py")}
    users = [name for name, text in sources.items() if "numba.core" in re.sub(documented, "", text, flags=re.M)]
    assert users == ["internals.py"]
