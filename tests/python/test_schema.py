"""Holds the JSON Schema against the parser, which tells of each key and word that it knows through `Error.choices`."""

import json
import re
import shutil
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

import carom

SCHEMA = json.loads((carom.SCENES / "scene.schema.json").read_text())
VALIDATOR = Draft7Validator(SCHEMA)
EVERY_KEY = (Path(__file__).parents[1] / "support/every_key.hpp").read_text()
WALL_SOURCE = """
colliders = [{ name = "can", shape = "tube", radius = 1, height = 1 }]
emitters = [{ surface = "can", side = "inside", rate = 1 }]
"""
TRIALS = [True, "text", -1, 0, 0.5, 3, 200, [1, 2], [1, 2, 3], [-1, 2, 3], [1, 2, 3, 4], {}]


def resolved(node):
    while "$ref" in node:
        steps, node = node["$ref"].split("/")[1:], SCHEMA
        for step in steps:
            node = node[step]
    return node


def options(node):
    """The node, and all that its lists and alternatives lead to."""
    node = resolved(node)
    yield node
    for inner in node.get("anyOf", []) + ([node["items"]] if "items" in node else []):
        yield from options(inner)


def tables(value, node):
    """Each table of a scene, with the part of the schema that describes it."""
    if isinstance(value, list):
        for item in value:
            yield from tables(item, node)
    elif isinstance(value, dict):
        (node,) = (option for option in options(node) if option.get("type") == "object")
        if "properties" in node:
            yield value, node
        for key, item in list(value.items()):
            yield from tables(item, node["properties"][key] if "properties" in node else node["additionalProperties"])


def refusal(scene, table, key, value):
    """What the parser says if one key of a table has this value."""
    before = dict(table)
    table[key] = value
    try:
        carom.Scene(**scene)
    except carom.Error as error:
        return error
    finally:
        table.clear()
        table.update(before)


@pytest.fixture
def scenes(folder):
    """The bundled scenes, and the one with every key that the C++ tests use."""
    shutil.copytree(carom.SCENES / "meshes", "meshes")
    for name, text in re.findall(r'folder\.write\("(.*?)", (".*")\);', EVERY_KEY):
        Path(name).write_text(json.loads(text))
    texts = re.findall(r'R"\((.*?)\)"', EVERY_KEY, re.DOTALL) + [
        file.read_text() for file in sorted(carom.SCENES.glob("*.toml"))
    ]
    return [tomllib.loads(text) for text in [*texts, WALL_SOURCE]]


@pytest.fixture
def samples(scenes):
    """For each table of the schema and each key that the parser reads there, a table in which it does."""
    found = defaultdict(dict)
    for scene in scenes:
        for table, node in tables(scene, SCHEMA):
            for key in refusal(scene, table, "no_such_key", 0).choices:
                if key in table or key not in found[json.dumps(node)]:
                    found[json.dumps(node)][key] = scene, table
    return found


def test_real_scenes_are_valid(scenes):
    Draft7Validator.check_schema(SCHEMA)
    assert len(scenes) > 12
    for scene in scenes:
        VALIDATOR.validate(scene)
    assert not VALIDATOR.is_valid({"world": {"duraton": 1}})


def test_each_table_has_exactly_the_parsers_keys(samples):
    for node, keys in samples.items():
        assert set(keys) == set(json.loads(node)["properties"])
    assert len(samples) == json.dumps(SCHEMA).count('"properties":')


def test_required_keys_are_those_that_the_parser_needs(samples):
    for node, keys in samples.items():
        for key in json.loads(node).get("required", []):
            assert "needs" in str(refusal(*keys[key], key, None))


def test_types_ranges_and_words_are_the_parsers(samples):
    for node, keys in samples.items():
        for key, (scene, table) in keys.items():
            rule = json.loads(node)["properties"][key]
            for value in TRIALS:
                error, valid = refusal(scene, table, key, value), VALIDATOR.evolve(schema=rule).is_valid(value)
                assert valid or error, f"the schema refuses {key} = {value}"
                # Some of these keys narrow further with the table's shape or action, which the schema leaves open.
                if valid and key not in ("from", "to", "radius", "spin", "scale"):
                    assert not re.search(f"'{key}' must be (a |at |greater|true|text)", str(error)), f"{key} = {value}"
            words = {word for option in options(rule) for word in option.get("enum", [])}
            if key in table:
                assert words == set(getattr(refusal(scene, table, key, "no such word"), "choices", []))
