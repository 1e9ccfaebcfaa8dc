"""Drives the real viewer on a private X server, for its tests and its screenshots."""

import os
import re
import struct
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")
Colour = tuple[int, int, int]


def wait_for(condition: Callable[[], Result | None], what: Callable[[], str], seconds: float = 60) -> Result:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if result := condition():
            return result
        time.sleep(0.03)
    raise TimeoutError(what())


class Desktop:
    """An X server whose screen is a file in `folder`. The viewer's preferences go there too."""

    def __init__(self, folder: Path, width: int, height: int, zoom: float = 1) -> None:
        self.folder, self.width, self.height, self.zoom = folder, width, height, zoom
        self.screen = folder / "Xvfb_screen0"
        self.server = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor", "-fbdir", str(folder)]
            + ["-screen", "0", f"{width}x{height}x24"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        assert self.server.stdout
        display = ":" + self.server.stdout.readline().strip()
        self.environment = {**os.environ, "DISPLAY": display, "XDG_STATE_HOME": str(folder)}

    def __enter__(self) -> "Desktop":
        return self

    def __exit__(self, *_: object) -> None:
        self.server.terminate()
        self.server.communicate()

    def forget_preferences(self) -> None:
        """The next viewer fills the screen, with its default panels and the scene's own camera."""
        (self.folder / "carom").mkdir(exist_ok=True)
        (self.folder / "carom/viewer").write_text(f"window 0 0 {self.width} {self.height} 0\nzoom {self.zoom}\n")

    def xdotool(self, *words: object) -> str:
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True).stdout.strip()

    def pixel(self, x: int, y: int) -> Colour:
        with self.screen.open("rb") as screen:
            # The file is in the format of xwd: a header, a table of colours, and then the rows.
            header = struct.unpack(">25I", screen.read(100))
            screen.seek(header[0] + 12 * header[19] + y * header[12] + 4 * x)
            blue, green, red = screen.read(3)
        return red, green, blue

    def settle(self, quiet: float = 1) -> None:
        """Waits until the screen has not changed for `quiet` seconds."""

        def is_still() -> bool:
            before = self.screen.read_bytes()
            time.sleep(quiet)
            return self.screen.read_bytes() == before

        wait_for(is_still, lambda: "the screen keeps changing")

    def screenshot(self, file: Path, filters: str = "format=rgb24") -> None:
        command = ["ffmpeg", "-loglevel", "error", "-y", "-f", "xwd_pipe", "-i", str(self.screen), "-vf", filters]
        subprocess.run([*command, str(file)], check=True)


class Viewer:
    """One `carom view`. Its title says whether and where it is paused, and what is selected."""

    def __init__(self, desktop: Desktop, carom: Path, *arguments: object) -> None:
        self.desktop = desktop
        self.process = subprocess.Popen([str(carom), "view", *map(str, arguments)], env=desktop.environment)
        try:
            self.window = wait_for(self._find_window, lambda: "no window opened")
        except BaseException:
            self.__exit__()
            raise
        desktop.xdotool("windowfocus", self.window)

    def __enter__(self) -> "Viewer":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def _find_window(self) -> str:
        if self.process.poll() is not None:
            raise RuntimeError(f"the viewer ended with status {self.process.returncode}")
        return self.desktop.xdotool("search", "--onlyvisible", "--name", " - carom$")

    def title(self) -> str:
        return self.desktop.xdotool("getwindowname", self.window)

    def wait_for_title(self, pattern: str) -> re.Match[str]:
        return wait_for(lambda: re.search(pattern, self.title()), lambda: f"{self.title()!r} never had {pattern!r}")

    def press(self, *keys: str) -> None:
        self.desktop.xdotool("key", *keys)

    def enter(self, text: str) -> None:
        self.desktop.xdotool("type", "--delay", 2, "--", text)
        self.press("Return")

    def point(self, x: float, y: float) -> None:
        self.desktop.xdotool("mousemove", round(x), round(y))

    def click(self, x: float, y: float) -> None:
        self.desktop.xdotool("mousemove", round(x), round(y), "click", 1)

    def drag(self, start: tuple[float, float], end: tuple[float, float], button: int = 1) -> None:
        self.point(*start)
        self.desktop.xdotool("mousedown", button, "mousemove", round(end[0]), round(end[1]), "mouseup", button)
