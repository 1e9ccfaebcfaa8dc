"""carom-sweep, to which `carom sweep` hands the options that it has parsed."""

import argparse
import datetime
import re
import signal
import sys
import tomllib
import warnings

from carom import Error, Scene, sweep
from carom.sweeping import as_csv


def _value(text: str) -> object:
    """A shell strips quotes, so what is not TOML is text, as with `--set`."""
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError as error:
        if text.startswith(("[", "{", '"', "'")):
            raise Error(f"cannot read {text}: {error}") from None
        return text
    # No key takes a date, so this is a name that looks like one.
    return text if isinstance(value, datetime.date | datetime.time) else value


def _values(text: str) -> list[object]:
    if re.search(r"""[\[{"']""", text):
        values = _value(f"[{text}]")
        assert isinstance(values, list)
        return values
    return [_value(word.strip()) for word in text.split(",")]


def _grid(assignments: list[str]) -> dict[str, list[object]]:
    grid: dict[str, list[object]] = {}
    for assignment in assignments:
        path, _, text = assignment.partition("=")
        if not path or not text:
            raise Error(f"--vary {assignment}: expected PATH=A,B, as in world.dt=0.01,0.001")
        if path in grid:
            raise Error(f"--vary gives {path} twice")
        grid[path] = _values(text)
    return grid


def _seeds(text: str) -> range | list[int]:
    if ends := re.fullmatch(r"(\d+)\.\.(\d+)", text):
        return range(int(ends[1]), int(ends[2]) + 1)
    if not re.fullmatch(r"\d+(, *\d+)*", text):
        raise Error(f"--seeds must be like 1..8 or 3,5, not '{text}'")
    return [int(word) for word in text.split(",")]


def _run(options: argparse.Namespace) -> int:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        table = sweep(
            Scene._read(options.scene, options.set),
            _grid(options.vary),
            seeds=_seeds(options.seeds) if options.seeds else None,
            output=options.output,
            scheduler=options.scheduler or None,
            workers=options.workers,
            threads=options.threads,
        )
    if options.output is None:
        sys.stdout.write(as_csv(table))
    failed = table["error"][table["error"] != ""]
    for index, error in failed.items():
        print(f"case {index + 1} failed: {error}", file=sys.stderr)
    print(f"{len(table) - len(failed)} of {len(table)} cases ran", file=sys.stderr)
    return 1 if len(failed) else 0


def main() -> int:
    parser = argparse.ArgumentParser(description="The Python half of `carom sweep`. Use that, and see its --help.")
    parser.add_argument("--scene", required=True)
    for name in ("--vary", "--set"):
        parser.add_argument(name, action="append", default=[])
    for name in ("--seeds", "--output", "--scheduler"):
        parser.add_argument(name, default="")
    for name in ("--workers", "--threads"):
        parser.add_argument(name, type=int, default=0)
    options = parser.parse_args()
    if options.output in ("", "-"):
        options.output = None

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run(options)
    except (Error, OSError) as error:
        print(f"carom: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted" + ("; the same command resumes" if options.output else ""), file=sys.stderr)
        return 130
