"""carom-sweep, to which `carom sweep` hands the options that it has parsed."""

import argparse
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
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError as error:
        if text.startswith(("[", "{", '"', "'")):
            raise Error(f"cannot read {text}: {error}") from None
        return text


def _values(text: str) -> list[object]:
    if re.search(r"""[\[{"']""", text):
        values = _value(f"[{text}]")
        assert isinstance(values, list)
        return values
    return [_value(word.strip()) for word in text.split(",")]


def _by_path(option: str, assignments: list[str]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for assignment in assignments:
        path, _, text = assignment.partition("=")
        if not path or not text:
            raise Error(f"{option} {assignment}: expected PATH=VALUE, as in world.dt=0.001")
        if path in texts:
            raise Error(f"{option} gives {path} twice")
        texts[path] = text
    return texts


def _seeds(text: str) -> range | list[int]:
    if ends := re.fullmatch(r"(\d+)\.\.(\d+)", text):
        return range(int(ends[1]), int(ends[2]) + 1)
    if not re.fullmatch(r"\d+(, *\d+)*", text):
        raise Error(f"--seeds must be like 1..8 or 3,5, not '{text}'")
    return [int(word) for word in text.split(",")]


def _run(options: argparse.Namespace) -> int:
    overrides = {path: _value(text) for path, text in _by_path("--set", options.set).items()}
    output = None if options.output in ("", "-") else options.output
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        table = sweep(
            Scene.load(options.scene, overrides),
            {path: _values(text) for path, text in _by_path("--vary", options.vary).items()},
            seeds=_seeds(options.seeds) if options.seeds else None,
            output=output,
            scheduler=options.scheduler or None,
            workers=options.workers,
            threads=options.threads,
        )
    if output is None:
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

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run(options)
    except (Error, OSError) as error:
        print(f"carom: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted" + ("; the same command resumes" if options.output else ""), file=sys.stderr)
        return 130
