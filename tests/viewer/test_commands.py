"""The commands that need no display."""

import os
import subprocess

import pytest
from conftest import carom, is_red

NO_DISPLAY = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}


def pixels_of(file):
    command = ["ffmpeg", "-loglevel", "error", "-i", file, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def ball_centres(file, width, height):
    """The middle of the red pixels in each frame's middle row."""
    pixels = pixels_of(file)
    centres = []
    for row in range(3 * width * (height // 2), len(pixels), 3 * width * height):
        red = [x for x in range(width) if is_red(pixels[row + 3 * x : row + 3 * x + 3])]
        centres.append((red[0] + red[-1] + 1) / 2)
    return centres


@pytest.mark.parametrize("width, height", [(320, 160), (160, 320)])
def test_a_picture_shows_the_ball_at_its_pixel(scene, tmp_path, width, height):
    file = tmp_path / "still.png"
    carom("render", scene, "--time", 3, "--size", f"{width}x{height}", "--output", file, env=NO_DISPLAY, check=True)
    assert ball_centres(file, width, height) == pytest.approx([width / 2 + 0.5 * 40], abs=1)


@pytest.mark.parametrize("name", ["film.mp4", "film.gif", "frame_%03d.png"])
def test_a_film_shows_the_ball_on_its_way(scene, tmp_path, name):
    carom("render", scene, "--until", 3, "--fps", 1, "--size", "320x160", "--output", tmp_path / name, check=True)
    assert ball_centres(tmp_path / name, 320, 160) == pytest.approx([120, 140, 160, 180], abs=1.5)


@pytest.mark.parametrize("name", ["film.mp4", "film.webm", "film.mkv", "film.mov"])
def test_a_video_names_its_colour_space_and_has_the_colours_of_a_picture(scene, tmp_path, name):
    video = tmp_path / "new folder" / name
    common = ["render", scene, "--size", "320x160", "--set", "view.background='#20c040'", "--output"]
    carom(*common, video, "--until", 1, "--fps", 1, check=True)
    carom(*common, tmp_path / "still.png", check=True)
    tags = "stream=color_range,color_space,color_transfer,color_primaries"
    probe = subprocess.run(["ffprobe", "-show_entries", tags, "-of", "csv=p=0", video], capture_output=True, text=True)
    assert probe.stdout.strip() == "tv,bt709,iec61966-2-1,bt709"
    assert list(pixels_of(video)[:3]) == pytest.approx(list(pixels_of(tmp_path / "still.png")[:3]), abs=4)
    assert list(video.parent.iterdir()) == [video]


def test_a_video_with_no_ffmpeg_is_refused_and_leaves_the_old_file(scene, tmp_path):
    (tmp_path / "film.mp4").write_text("old")
    result = carom("render", scene, "--output", tmp_path / "film.mp4", env={"PATH": str(tmp_path)})
    assert result.returncode == 2
    assert "ffmpeg" in result.stderr
    assert (tmp_path / "film.mp4").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    "option, value", [("--size", "0x5"), ("--time", "-1"), ("--clip", "w<1"), ("--colour-by", "sped"), ("--until", "2")]
)
def test_a_bad_option_is_named(scene, tmp_path, option, value):
    result = carom("render", scene, "--output", tmp_path / "still.png", option, value)
    assert result.returncode == 2
    assert option in result.stderr
    assert not (tmp_path / "still.png").exists()


def test_an_option_with_no_effect_gets_a_warning(scene, tmp_path):
    common = ["render", scene, "--size", "32x32", "--output", tmp_path / "still.png", "--forces"]
    assert "warning:" not in carom(*common, check=True).stderr
    shown = carom(*common, "--fps", 10, "--map", "hits", "--colour-by", "id", "--set", "colliders.0.ramp=1", check=True)
    assert all(f"{name} has no effect" in shown.stderr for name in ["--fps", "--map", "--colour-by", "'ramp'"])


def test_render_lists_the_ignored_columns_of_a_particle_file(tmp_path):
    (tmp_path / "p.csv").write_text("x,y,z,charge\n0,0,0,2\n")
    (tmp_path / "p.toml").write_text("particles = [{ file = 'p.csv' }]")
    shown = carom("render", tmp_path / "p.toml", "--size", "32x32", "--output", tmp_path / "still.png", check=True)
    assert "p.csv:1: ignored the column 'charge'" in shown.stderr


def test_with_no_display_view_points_to_the_other_commands(scene):
    result = carom("view", scene, env=NO_DISPLAY)
    assert result.returncode == 2
    assert all(words in result.stderr for words in ["no display", "carom render", "carom run"])


def test_explain_works_out_a_hit_and_a_miss(scene):
    assert "Hit at 3.6 s." in carom("explain", scene, "--particle", "ball").stdout
    assert "Miss. The gap is 0.7 m." in carom("explain", scene, "--other", "wall", "--time", 5).stdout
    assert "did you mean 'wall'" in carom("explain", scene, "--other", "wal").stderr
