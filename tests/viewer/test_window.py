"""The real window, under Xvfb. Each claim rests on its title, its pixels or a file that it saved."""

import csv
import json
import tomllib

import pytest
from conftest import CAROM, SCENE, carom, is_green, is_red
from desktop import Desktop, Viewer, wait_for

WIDTH, HEIGHT = 800, 516
LEFT, TOP, BOTTOM = 263, 23, HEIGHT - 93  # The viewport's sides, which make it 400 pixels high.
TIMELINE_Y = HEIGHT - 38


def at(x, y):
    """The pixel that shows a point of the plane z = 0."""
    return round((LEFT + WIDTH) / 2 + 100 * x), round((TOP + BOTTOM) / 2 - 100 * y)


def on_timeline(time):
    return 12 + (WIDTH - 24) * time / 100, TIMELINE_Y


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Desktop(tmp_path_factory.mktemp("desktop"), WIDTH, HEIGHT) as desktop:
        yield desktop


@pytest.fixture
def desktop(server):
    server.forget_preferences()
    return server


@pytest.fixture
def view(desktop, scene):
    with Viewer(desktop, CAROM, scene, "--paused") as viewer:
        see(desktop, is_red, at(-1, 0))
        yield viewer


def see(desktop, test, place):
    wait_for(lambda: test(desktop.pixel(*place)), lambda: f"the pixel {place} is {desktop.pixel(*place)}")


def paused_time(view):
    return float(view.wait_for_title(r"paused at (\S+) s")[1])


def save(view, keys, file):
    view.press(keys)
    view.desktop.settle(0.2)
    view.enter(file.name)
    wait_for(lambda: file.exists() and "*" not in view.title(), lambda: f"{file} was not saved")


def rows_of(file):
    with file.open() as lines:
        return list(csv.DictReader(lines))


def test_play_pause_step_and_scrub(view, desktop):
    view.press("space")
    see(desktop, lambda colour: not is_red(colour), at(-1.15, 0))
    view.press("space")
    time = paused_time(view)
    assert time > 0
    see(desktop, is_red, at(0.8 - abs(1.8 - 0.5 * time), 0))

    view.press("Home", "Right", "Right", "Right", "Left")
    view.wait_for_title("paused at 0.0200 s")

    view.drag(on_timeline(50), on_timeline(8))
    time = float(view.wait_for_title(r"paused at ([78]\.\d+) s")[1])
    assert time == pytest.approx(8, abs=0.15)
    see(desktop, is_red, at(0.8 - 0.5 * (time - 3.6), 0))


def test_picking_and_going_to_a_contact(view, desktop):
    view.click(*at(1.2, 0.3))
    view.wait_for_title("- wall -")
    view.click(*at(-1, 0))
    view.wait_for_title("- particle 0 -")
    view.press("shift+Right")
    view.wait_for_title("paused at 3.6000 s - particle 0")

    view.press("Escape", "Home", "e")
    view.wait_for_title("paused at 0.0000 s - carom")
    desktop.settle(0.2)
    view.click(300, BOTTOM - 139 + 67)
    view.wait_for_title("paused at 3.6000 s - particle 0")


def test_half_an_orbit_swaps_left_and_right_and_the_wheel_zooms(view, desktop):
    view.drag((790, 200), (250, 200))
    see(desktop, is_red, at(1, 0))
    view.point(*at(0, 0))
    desktop.xdotool("click", "--repeat", 4, "--delay", 5, 5)
    see(desktop, is_red, at(0.85**4, 0))


def test_the_projection_follows_the_windows_shape(view, desktop):
    desktop.xdotool("windowsize", view.window, LEFT + 377, HEIGHT)
    view.press("ctrl+equal", "ctrl+minus")
    middle, scale = LEFT + 377 / 2, 377 / 4
    see(desktop, is_green, (round(middle + 1.35 * scale), at(0, 0)[1]))
    see(desktop, is_red, (round(middle - 1.18 * scale), at(0, 0)[1]))
    see(desktop, lambda colour: not is_red(colour), (round(middle - 1.27 * scale), at(0, 0)[1]))


def test_an_interaction_is_saved_as_a_recording_that_replays(view, desktop, tmp_path):
    view.press("Right", "Right", "3")
    view.click(*at(0, -1))
    view.press("1")
    view.click(*at(-1, 0))
    view.wait_for_title(r"\* .* particle 0")
    desktop.settle(0.35)
    view.drag(at(-1, 0), at(-1, -1))
    see(desktop, is_red, at(-1, -1))
    view.press("shift+Right")
    hit = float(view.wait_for_title(r"paused at (1\.\d+) s")[1])
    save(view, "ctrl+shift+s", tmp_path / "take.carom")

    replay = carom("replay", tmp_path / "take.carom", "--events", tmp_path / "events.csv", "--json")
    assert replay.returncode == 0, replay.stderr
    assert json.loads(replay.stdout)["particles"] == 2
    (event,) = rows_of(tmp_path / "events.csv")
    assert (event["particle"], event["other"]) == ("0", "1")
    assert float(event["time"]) == pytest.approx(hit, abs=1e-4)
    assert hit == pytest.approx(0.6 / 0.5, abs=0.03)


def test_an_edit_is_undone_made_again_and_saved_as_a_scene(view, desktop, scene, tmp_path):
    view.click(*at(1.2, 0.3))
    view.wait_for_title("- wall -")
    view.press("Delete")
    see(desktop, lambda colour: not is_green(colour), at(1.2, 0.3))
    view.press("ctrl+z")
    see(desktop, is_green, at(1.2, 0.3))
    view.wait_for_title("rally.toml - ")

    # The inspector would cover the wall, so pan it to the left, and then pull it 0.5 m by its red arrow.
    view.drag(at(1, 1), at(-1.2, 1), button=3)
    see(desktop, is_green, at(-1, -0.3))
    view.click(*at(-1, -0.3))
    view.wait_for_title("- wall -")
    desktop.settle(0.35)
    view.drag(at(-0.8, 0), at(-1.3, 0))
    view.wait_for_title(r"rally.toml\*")

    view.press("ctrl+s")
    desktop.settle(0.2)
    view.enter("rally.toml")
    desktop.settle(0.3)
    view.press("Escape", "ctrl+q")
    desktop.settle(0.3)
    assert scene.read_text() == SCENE
    assert view.process.poll() is None

    view.press("Return")
    desktop.settle(0.2)
    view.press("Return")
    assert view.process.wait(60) == 0
    assert scene.read_text() == SCENE
    assert carom("run", tmp_path / "rally_2.toml", "--events", tmp_path / "events.csv").returncode == 0
    assert float(rows_of(tmp_path / "events.csv")[0]["time"]) == pytest.approx(2.6, abs=0.03)


def test_a_materials_temperature_is_typed_and_saved(view, desktop, tmp_path):
    view.click(96, 45)
    desktop.settle(0.35)
    view.click(170, 300)
    desktop.settle(0.35)
    view.enter("350")
    view.wait_for_title(r"rally.toml\*")
    save(view, "ctrl+s", tmp_path / "warm.toml")
    material = tomllib.loads((tmp_path / "warm.toml").read_text())["materials"]["default"]
    assert material == {"restitution": 1, "friction": 0, "temperature": 350, "diffuse": 1}


def test_a_scene_reloads_and_a_broken_one_leaves_the_last_good_one(view, desktop, scene):
    scene.write_text(SCENE.replace("[-1, 0, 0]", "[-1, -1, 0]"))
    see(desktop, is_red, at(-1, -1))

    def shows_an_error():
        return any(desktop.pixel(x, TOP + 28)[0] > 220 > desktop.pixel(x, TOP + 28)[1] + 80 for x in range(LEFT, WIDTH))

    assert not shows_an_error()
    scene.write_text(SCENE.replace("radius", "raduis"))
    wait_for(shows_an_error, lambda: "no error was shown")
    assert is_red(desktop.pixel(*at(-1, -1)))


def test_the_camera_is_remembered(view, desktop, scene):
    view.drag(at(0, 1), at(0, 0), button=3)
    see(desktop, is_red, at(-1, -1))
    view.press("ctrl+q")
    assert view.process.wait(60) == 0
    see(desktop, lambda colour: not is_red(colour), at(-1, -1))
    with Viewer(desktop, CAROM, scene, "--paused"):
        see(desktop, is_red, at(-1, -1))


def test_two_recordings_open_at_their_first_difference(desktop, scene, tmp_path):
    common = ["run", scene, "--duration", 6, "--record"]
    carom(*common, tmp_path / "a.carom", check=True)
    carom(*common, tmp_path / "b.carom", "--set", "materials.default.restitution=0", check=True)
    with Viewer(desktop, CAROM, tmp_path / "a.carom", tmp_path / "b.carom") as view:
        view.wait_for_title(r"paused at 3\.6\d+ s - particle 0")
        view.press("Escape")
        view.click(WIDTH - 14, TIMELINE_Y)
        see(desktop, is_red, at(-0.4, 0))
        see(desktop, lambda colour: min(colour) > 80, at(0.8, 0))


def test_a_failed_expectation_is_a_flag_that_leads_to_its_moment(desktop, scene):
    scene.write_text(SCENE + '[[expect]]\nat = 40\nparticle = "ball"\nvelocity = [9, 9, 9]\n')
    with Viewer(desktop, CAROM, scene, "--paused") as view:
        x, y = on_timeline(40)
        see(desktop, lambda colour: colour[0] > 1.5 * colour[1], (round(x), y - 12))
        view.click(x + 3, y)
        view.wait_for_title("paused at 40.0000 s")


def test_too_old_an_opengl_points_to_the_other_commands(desktop, scene):
    result = carom("view", scene, env={**desktop.environment, "MESA_GL_VERSION_OVERRIDE": "2.1"})
    assert result.returncode == 2
    assert all(words in result.stderr for words in ["OpenGL 3.3", "carom render", "carom run"])
