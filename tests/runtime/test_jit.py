"""The cache of compiled kernels."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from quasi2d.runtime import jit
from quasi2d.simulate.engines.cpu.kernels import event_loop
from quasi2d.simulate.engines.physics import plates

KERNEL = """
from quasi2d.runtime.jit import compile_kernel
from factor import get_factor

@compile_kernel
def scale_value(value):
    return get_factor() * value
"""
FACTOR = """
from quasi2d.runtime.jit import compile_inline

@compile_inline
def get_factor():
    return {}
"""
CALL = (
    "import logging; logging.basicConfig(level='INFO'); import scale; print(scale.scale_value(7))"
)


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache as Linux does")
def test_cache_is_shared_from_read_only_install_until_callee_changes(tmp_path):
    (install := tmp_path / "install").mkdir()
    (install / "scale.py").write_text(KERNEL)
    (install / "factor.py").write_text(FACTOR.format(2))
    (install / "__pycache__").touch()  # unlike permissions, this stops root too
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}

    def run_processes(count):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes = [
            subprocess.Popen(
                [sys.executable, "-c", CALL], cwd=install, env=environment, text=True, **pipes
            )
            for _ in range(count)
        ]
        outputs, logs = zip(*(process.communicate() for process in processes), strict=True)
        return [output.strip() for output in outputs], "Compiling" in "".join(logs)

    assert run_processes(2) == (["14", "14"], True)
    assert run_processes(1) == (["14"], False)
    (install / "factor.py").write_text(FACTOR.format(3))
    assert run_processes(1) == (["21"], True)

    environment["XDG_CACHE_HOME"] = str(install / "__pycache__")
    assert run_processes(1)[0] == ["21"]


def test_cache_key_covers_kernels_imported_from_other_directories():
    imported = jit._find_imported_files(Path(event_loop.__file__))
    assert {Path(plates.__file__), Path(jit.__file__)} <= imported
