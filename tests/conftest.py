import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def known():
    """The folder of real predictions with published answers, which is not part of the project."""
    folder = os.environ.get("FOURFOLD_TEST_DATA")
    if not folder:
        pytest.skip("FOURFOLD_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture
def command(tmp_path):
    """Runs the command line in a temporary folder."""

    def run(*arguments, **options):
        line = [sys.executable, "-m", "fourfold", *map(str, arguments)]
        options = {"capture_output": True, "encoding": "utf-8", "cwd": tmp_path, "timeout": 120} | options
        return subprocess.run(line, check=False, **options)

    return run
