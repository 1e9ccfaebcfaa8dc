"""scripts/hashes, in a small repository of its own, against a program whose physics each test changes."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SCENE = "tests/pins/scenes/drop.toml"
PINS = "tests/pins/hashes.txt"
RESULTS = ("state", "events", "measurements", "maps")


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.physics = {"version": 3, "emulator": "", "snapshot": "", **dict.fromkeys(RESULTS, "old")}
        for folder in ("scripts", "tests/pins/scenes"):
            (root / folder).mkdir(parents=True)
        for script in ("hashes", "pins.py"):
            shutil.copy(HERE.parent.parent / "scripts" / script, root / "scripts")
        shutil.copy(HERE / "fake_carom.py", root)
        self.git("init")
        self.change_physics()
        self.write_scene(seed=1)
        self.commit()
        self.succeeds("--update")
        self.commit()

    def git(self, *arguments: str) -> None:
        settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *settings, *arguments], cwd=self.root, check=True, capture_output=True)

    def commit(self) -> None:
        self.git("add", "--all")
        self.git("commit", "--message=Change")

    def change_physics(self, **changes: str | int) -> None:
        self.physics.update(changes)
        (self.root / "physics.json").write_text(json.dumps(self.physics))

    def write_scene(self, seed: int, name: str = SCENE) -> None:
        (self.root / name).write_text(
            f"world = {{ duration = 1, seed = {seed}, particle_collisions = false }}\n"
            'measurements = [{ kind = "map" }]\n'
        )

    def edit_pins(self, old: str, new: str) -> None:
        text = (self.root / PINS).read_text()
        assert old in text
        (self.root / PINS).write_text(text.replace(old, new))

    def hashes(self, *options: str) -> subprocess.CompletedProcess[str]:
        command: list[str | Path] = [self.root / "scripts/hashes", *options, self.root / "fake_carom.py"]
        return subprocess.run(command, capture_output=True, text=True)

    def succeeds(self, *options: str) -> None:
        done = self.hashes(*options)
        assert done.returncode == 0, done.stderr

    def fails(self, *options: str, saying: str, status: int = 1) -> None:
        before = (self.root / PINS).read_text()
        done = self.hashes(*options)
        assert (done.returncode, saying in done.stderr) == (status, True), done.stderr
        assert (self.root / PINS).read_text() == before


@pytest.fixture
def project(tmp_path: Path) -> Project:
    return Project(tmp_path / "project")


@pytest.mark.parametrize("result", RESULTS)
def test_a_changed_result_is_reported_and_cannot_be_repinned(project: Project, result: str) -> None:
    project.change_physics(**{result: "new"})
    project.fails(saying=f"{SCENE}: {result} ")
    project.fails("--update", saying="Raise `physics_version`")


@pytest.mark.parametrize(("part", "words"), [("emulator", "on the CUDA emulator"), ("snapshot", "from a snapshot")])
def test_the_other_ways_to_run_a_scene_must_agree(project: Project, part: str, words: str) -> None:
    project.change_physics(**{part: "wrong"})
    project.fails(saying=words)


def test_a_higher_version_may_repin(project: Project) -> None:
    project.change_physics(version=4, events="new")
    project.fails(saying="the pins are for physics version 3")
    project.succeeds("--update")
    project.commit()
    project.succeeds()
    project.succeeds("--history")


def test_scenes_may_be_added_edited_and_deleted(project: Project) -> None:
    project.write_scene(seed=2)
    project.write_scene(seed=3, name="tests/pins/scenes/added.toml")
    project.fails(saying="added.toml has no pin")
    project.succeeds("--update")
    project.commit()
    (project.root / SCENE).unlink()
    project.fails(saying="is pinned but is gone")
    project.succeeds("--update")
    project.commit()
    project.succeeds()
    project.succeeds("--history")


@pytest.mark.parametrize("name", [SCENE, "tests/pins/scenes/renamed.toml"])
def test_editing_or_renaming_a_scene_does_not_hide_a_change(project: Project, name: str) -> None:
    (project.root / SCENE).unlink()
    project.write_scene(seed=2, name=name)
    project.change_physics(state="new")
    project.fails("--update", saying="Raise `physics_version`")


def test_a_pin_changed_by_hand_fails_until_it_is_reverted(project: Project) -> None:
    project.change_physics(state="new")
    project.edit_pins("old1", "new1")
    project.commit()
    (project.root / "README.md").write_text("A later commit.")
    project.commit()
    project.succeeds()
    project.fails("--history", saying="Raise `physics_version`")
    project.git("revert", "--no-edit", "HEAD~1")
    project.succeeds("--history")


def test_a_rise_must_change_a_result_and_not_just_a_scene(project: Project) -> None:
    project.change_physics(version=4)
    project.write_scene(seed=2)
    project.fails("--update", saying="no pinned result changed")
    project.edit_pins("physics_version 3", "physics_version 4")
    project.commit()
    project.fails("--history", saying="no pinned result changed")


def test_the_version_cannot_fall(project: Project) -> None:
    project.change_physics(version=2, state="new")
    project.fails("--update", saying="may only rise")


def test_a_shallow_clone_is_not_taken_for_a_clean_history(project: Project, tmp_path: Path) -> None:
    project.git("clone", "--depth=1", project.root.as_uri(), str(tmp_path / "clone"))
    project.root = tmp_path / "clone"
    project.fails("--history", saying="--unshallow", status=2)
