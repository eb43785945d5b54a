import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

# Each file, with the fewest tests that must pass in it.
FILES = {
    "model_selection.tests.test_validation": 120,
    "model_selection.tests.test_search": 135,
    "model_selection.tests.test_split": 220,
    "metrics.tests.test_classification": 245,
    "metrics.tests.test_regression": 27,
    "metrics.tests.test_ranking": 245,
    "metrics.tests.test_common": 1700,
}
OPTIONS = ["-q", "-p", "swap_plugin", "-p", "no:cacheprovider", "--tb=short", "--disable-warnings"]


@pytest.mark.parametrize("module", FILES)
def test_scikit_learns_own_tests(module, tmp_path):
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            *OPTIONS,
            "-c",
            os.devnull,
            "--pyargs",
            f"sklearn.{module}",
        ],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parent)},
        capture_output=True,
        text=True,
        check=False,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr
    assert int(re.findall(r"(\d+) passed", done.stdout)[-1]) >= FILES[module]
