"""Holds a build of carom to the pinned results of the bundled scenes and of those in tests/pins/scenes.

    scripts/hashes CAROM [ARGUMENTS]   compares every result with its pin; the arguments go to `carom run`
    scripts/hashes --update CAROM      rewrites the pins, if the rules below allow it
    scripts/hashes --history CAROM     checks the pins against those rules

A result that was once committed under a physics version must hold for as long as that version does, even if its
scene is later edited, renamed or deleted. The version may rise only if a pinned result changes.
The exit status is 1 if a result differs or a rule is broken, and 2 if the check could not be made.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PIN_FILE = "tests/pins/hashes.txt"
ENGINE_SCENES = "tests/pins/scenes"
SCENE_FOLDERS = (ENGINE_SCENES, "scenes")
ABSENT = "-"


class Pin(NamedTuple):
    """The results of one scene: the world's final hash, and a digest of each file that the run writes."""

    state: str
    events: str
    measurements: str
    maps: str


@dataclass
class Pins:
    """The contents of the pin file. A scene is named by its path from the top of the repository."""

    version: int
    scenes: dict[str, Pin]

    @staticmethod
    def parse(text: str) -> "Pins":
        header, *rows = (line.split() for line in text.splitlines() if line and not line.startswith("#"))
        return Pins(int(header[1]), {scene: Pin(*digests) for scene, *digests in rows})

    def text(self) -> str:
        def row(scene: str, cells: Sequence[str]) -> str:
            return " ".join([f"{scene:<42}", *(f"{cell:<16}" for cell in cells)]).rstrip() + "\n"

        return (
            "# Written by `scripts/hashes --update`. See docs/testing.md.\n"
            f"physics_version {self.version}\n"
            + row("# scene", Pin._fields)
            + "".join(row(scene, pin) for scene, pin in self.scenes.items())
        )


class Failed(Exception):
    """A command ended with an error."""


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise Failed(f"`{' '.join(map(str, command))}` ended with status {done.returncode}:\n{done.stderr.rstrip()}")
    return done.stdout


def digest_of(file: Path) -> str:
    if not file.exists():
        return ABSENT
    with file.open("rb") as contents:
        return hashlib.file_digest(contents, "sha256").hexdigest()[:16]


def physics_version(carom: str) -> int:
    """Asks the program itself, which states its version in each recording."""
    with tempfile.TemporaryDirectory() as folder:
        scene, recording = Path(folder, "empty.toml"), Path(folder, "empty.carom")
        scene.write_text("world.duration = 0.01\n")
        output_of(carom, "run", scene, "--record", recording)
        return int(json.loads(output_of(carom, "inspect", recording, "--json"))["physics_version"])


def run_scene(carom: str, scene: Path, arguments: Sequence[str] = ()) -> Pin:
    kinds = {table["kind"] for table in tomllib.loads(scene.read_text()).get("measurements", [])}
    wanted = {"events": True, "measurements": bool(kinds), "maps": "map" in kinds}
    with tempfile.TemporaryDirectory() as folder:
        options = [f"--{name}={folder}/{name}.csv" for name in wanted if wanted[name]]
        summary = json.loads(output_of(carom, "run", scene, "--json", *options, *arguments))
        return Pin(summary["hash"], *(digest_of(Path(folder, f"{name}.csv")) for name in wanted))


def hash_of_continued_run(carom: str, scene: Path, duration: float, arguments: Sequence[str]) -> str:
    """Records the first half of a scene, and goes on from the recording's last snapshot without keeping events."""
    with tempfile.TemporaryDirectory() as folder:
        half = Path(folder, "half.carom")
        output_of(carom, "run", scene, f"--duration={duration / 2}", f"--record={half}", "--frame-rate=0", *arguments)
        return str(json.loads(output_of(carom, "run", half, f"--duration={duration}", "--json", *arguments))["hash"])


def scene_names() -> list[str]:
    return [str(file.relative_to(ROOT)) for folder in SCENE_FOLDERS for file in sorted((ROOT / folder).glob("*.toml"))]


def differences(found: Pin, pinned: Pin) -> str:
    return ", ".join(
        f"{name} {old} -> {new}" for name, old, new in zip(Pin._fields, pinned, found, strict=True) if old != new
    )


def compare_scene(carom: str, name: str, pinned: Pin, arguments: Sequence[str]) -> list[str]:
    """Runs a scene in each way that takes other code through the engine and must give the same results."""
    scene = ROOT / name
    runs = {"": run_scene(carom, scene, arguments)}
    if name.startswith(ENGINE_SCENES):
        world = tomllib.loads(scene.read_text())["world"]
        state = hash_of_continued_run(carom, scene, world["duration"], arguments)
        runs[", continued from a snapshot"] = pinned._replace(state=state)
        if not world.get("particle_collisions", True):
            runs[", on the CUDA emulator"] = run_scene(carom, scene, [*arguments, "--device=cuda-emulated"])
    return [f"{name}{how}: {differences(found, pinned)}" for how, found in runs.items() if found != pinned]


def compare(carom: str, pattern: str, arguments: Sequence[str]) -> list[str]:
    pins, names = Pins.parse((ROOT / PIN_FILE).read_text()), scene_names()
    faults = [f"{name} has no pin; run `scripts/hashes --update`" for name in names if name not in pins.scenes]
    faults += [
        f"{name} is pinned but is gone; run `scripts/hashes --update`" for name in pins.scenes if name not in names
    ]
    if (version := physics_version(carom)) != pins.version:
        faults.append(f"the pins are for physics version {pins.version}, and {carom} has version {version}")
    chosen = [name for name in names if name in pins.scenes and pattern in name]
    if not chosen:
        raise Failed(f"no pinned scene has '{pattern}' in its path")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for found in pool.map(lambda name: compare_scene(carom, name, pins.scenes[name], arguments), chosen):
            faults += found
    if not faults:
        print(f"The pins of {len(chosen)} scenes hold.")
    return faults


def git(*arguments: str | Path) -> str:
    return output_of("git", "-C", ROOT, *arguments)


def committed_pins() -> list[tuple[str, Pins]]:
    """Each commit that changed the pin file, oldest first, with the pins that it left."""
    if git("rev-parse", "--is-shallow-repository").strip() == "true":
        raise Failed("this clone lacks the history of the pins; run `git fetch --unshallow`")
    commits = git("log", "--reverse", "--topo-order", "--diff-filter=AM", "--format=%h", "--", PIN_FILE).split()
    return [(commit, Pins.parse(git("show", f"{commit}:{PIN_FILE}"))) for commit in commits]


def change_since(carom: str, commit: str, name: str, pinned: Pin) -> str:
    """Runs a scene as a commit had it, and says how the results differ from that commit's pin, if they do."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "scenes.tar")
        git("archive", f"--output={archive}", commit, Path(name).parent)
        output_of("tar", "--extract", f"--file={archive}", f"--directory={folder}")
        try:
            return differences(run_scene(carom, Path(folder, name)), pinned)
        except Failed as failure:
            return str(failure)


def replaced_pins(history: Sequence[tuple[str, Pins]], pins: Pins) -> Iterator[tuple[str, str, Pin]]:
    """The commit, scene and results of each earlier pin that `pins` no longer holds.

    A return to an earlier pin withdraws those in between, so that a wrong commit can be reverted.
    """
    commits: dict[str, dict[Pin, str]] = {}
    for commit, earlier in [*history, ("", pins)]:
        for name, pin in earlier.scenes.items():
            seen = commits.setdefault(name, {})
            seen.setdefault(pin, commit)
            while next(reversed(seen)) != pin:
                seen.popitem()
    for name, seen in commits.items():
        yield from ((commit, name, pin) for pin, commit in seen.items() if pin != pins.scenes.get(name))


def broken_rules(carom: str, pins: Pins) -> list[str]:
    history = committed_pins()
    same_version = [(commit, earlier) for commit, earlier in history if earlier.version == pins.version]
    faults = [
        f"{name}, as pinned in commit {commit}: {change}"
        for commit, name, pin in replaced_pins(same_version, pins)
        if (change := change_since(carom, commit, name, pin))
    ]
    if faults:
        return [*faults, f"These results changed within physics version {pins.version}. Raise `physics_version`."]

    others = [(commit, earlier) for commit, earlier in history if earlier.version != pins.version]
    if not others:
        return []
    if not same_version and pins.version < max(earlier.version for _, earlier in others):
        return [f"`physics_version` fell to {pins.version}. It may only rise."]
    if any(change_since(carom, *replaced) for replaced in replaced_pins(others[-1:], pins)):
        return []
    return [
        f"`physics_version` went from {others[-1][1].version} to {pins.version}, but no pinned result changed. If "
        "the physics did change, first commit a scene that reaches the change, pinned by the earlier version."
    ]


def update(carom: str) -> list[str]:
    names = scene_names()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda name: run_scene(carom, ROOT / name), names))
    pins = Pins(physics_version(carom), dict(zip(names, results, strict=True)))
    faults = broken_rules(carom, pins)
    if not faults:
        (ROOT / PIN_FILE).write_text(pins.text())
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(
        "scripts/hashes", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--update", action="store_true", help="rewrite the pins")
    mode.add_argument("--history", action="store_true", help="check the pins against the committed ones")
    mode.add_argument("--only", default="", metavar="TEXT", help="compare only the scenes with this in their paths")
    parser.add_argument("carom", metavar="CAROM", help="the program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, metavar="ARGUMENTS", help="for `carom run`")
    options = parser.parse_args()
    if options.arguments and (options.update or options.history):
        parser.error("only a comparison takes arguments for `carom run`")
    try:
        if options.update:
            faults = update(options.carom)
        elif options.history:
            faults = broken_rules(options.carom, Pins.parse((ROOT / PIN_FILE).read_text()))
        else:
            faults = compare(options.carom, options.only, options.arguments)
    except (Failed, OSError) as failure:
        print(failure, file=sys.stderr)
        return 2
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
