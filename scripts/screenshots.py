#!/usr/bin/env python3
"""Makes the pictures in docs/images and the gallery's thumbnails. It needs Xvfb, xdotool and ffmpeg.

scripts/screenshots.py [CAROM]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from desktop import Desktop, Viewer

ROOT = Path(__file__).resolve().parent.parent
SCENES, IMAGES = ROOT / "scenes", ROOT / "docs/images"

# The moment at which each bundled scene looks its best.
MOMENTS = {
    "billiards_break": 1.2,
    "bouncing_ball": 2.3,
    "chute_and_conveyor": 2.5,
    "chute_wear": 3.3,
    "convex_cage": 1,
    "counting_pi": 0.7,
    "drum": 2.5,
    "fountain": 2,
    "galton_board": 9,
    "gas_in_a_box": 0.5,
    "hopper": 2.5,
    "newtons_cradle": 0.6,
    "orrery": 4,
    "paddle_wheel": 1,
    "piston": 3,
    "rock_heap": 3.9,
    "seesaw": 0.45,
    "tumbling_wrench": 0.3,
    "vacuum_duct": 1,
    "wall_maze": 4,
}


def palette(colours: int = 256) -> str:
    """An ffmpeg filter. With a palette, a PNG is a third of the size."""
    return f"split[a][b];[a]palettegen={colours}:reserve_transparent=0[p];[b][p]paletteuse=dither=none"


def ffmpeg(inputs: list[Path], filters: str, output: Path) -> None:
    sources = [word for file in inputs for word in ("-i", str(file))]
    output.parent.mkdir(exist_ok=True)
    subprocess.run(["ffmpeg", "-loglevel", "error", "-y", *sources, "-lavfi", filters, str(output)], check=True)


def render(carom: Path, name: str, output: Path, *options: str) -> Path:
    command = [str(carom), "render", str(SCENES / f"{name}.toml"), "--time", str(MOMENTS[name]), "--size", "640x400"]
    subprocess.run([*command, "--output", str(output), *options], check=True)
    return output


def make_stills(carom: Path, scratch: Path) -> None:
    stills = {name: render(carom, name, scratch / f"{name}.png", "--no-legend") for name in MOMENTS}
    for still in stills.values():
        ffmpeg([still], f"scale=320:200:flags=area,{palette(128)}", SCENES / "thumbnails" / still.name)

    best = ["fountain", "drum", "billiards_break", "orrery", "hopper", "chute_and_conveyor"]
    sheet = f"xstack={len(best)}:grid=3x2,scale=1280:-1:flags=area,{palette()}"
    ffmpeg([stills[name] for name in best], sheet, IMAGES / "scenes.png")

    modes = [render(carom, "drum", scratch / "load.png", "--colour-by", "load")]
    modes.append(render(carom, "drum", scratch / "forces.png", "--forces"))
    ffmpeg(modes, f"hstack,{palette()}", IMAGES / "forces.png")

    wear = [
        render(carom, "chute_wear", scratch / f"{name}.png", "--map", name) for name in ("impact_wear", "sliding_wear")
    ]
    ffmpeg(wear, f"hstack,{palette()}", IMAGES / "wear.png")


def make_screenshots(carom: Path, scratch: Path) -> None:
    with Desktop(scratch, 1280, 720) as desktop:
        desktop.forget_preferences()
        with Viewer(desktop, carom, SCENES / "fountain.toml", "--time", 3) as viewer:
            viewer.wait_for_title("paused at 3")
            desktop.settle(2)
            desktop.screenshot(IMAGES / "viewer.png", palette())

        with Viewer(desktop, carom, SCENES / "billiards_break.toml", "--time", 1, "--select", 0) as viewer:
            viewer.wait_for_title("paused at 1")
            viewer.press("e", "Home", "shift+Right")
            viewer.wait_for_title(r"paused at 0\.[1-9]")
            viewer.press("f")
            viewer.drag((760, 330), (560, 350), button=3)
            viewer.point(700, 10)
            desktop.settle(2)
            desktop.screenshot(IMAGES / "contact.png", palette())


def main() -> None:
    carom = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "build/carom"
    with tempfile.TemporaryDirectory() as scratch:
        make_stills(carom, Path(scratch))
        make_screenshots(carom, Path(scratch))


if __name__ == "__main__":
    main()
