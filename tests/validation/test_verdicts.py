"""validation/validate.py must fail when the physics is wrong."""

import subprocess
import sys
from pathlib import Path

import pytest
import validate


@pytest.mark.parametrize(
    ("found", "verdict"), [(104.9, "agrees"), (95.1, "agrees"), (119, "known miss"), (121, "FAILS"), (94, "FAILS")]
)
def test_a_known_miss_is_allowed_only_on_its_side_and_up_to_its_limit(found: float, verdict: str) -> None:
    assert validate.Comparison("", found, 100, error=1, uncertainty=1, known_miss=0.2).verdict == verdict


def test_a_value_that_is_no_number_fails() -> None:
    assert validate.Comparison("", float("nan"), 100, uncertainty=1, known_miss=0.2).verdict == "FAILS"


@pytest.mark.parametrize(("friction", "status"), [(0.092, 0), (0.093, 1)])
def test_friction_that_is_one_percent_off_fails_the_run(tmp_path: Path, friction: float, status: int) -> None:
    program = tmp_path / "carom"
    program.write_text(f'#!/bin/sh\nexec "$CAROM" "$@" --set materials.default.friction={friction}\n')
    program.chmod(0o755)
    done = subprocess.run([sys.executable, validate.__file__, "--carom", program, "rebound"], capture_output=True)
    assert (done.returncode, b"FAILS" in done.stdout) == (status, bool(status))
