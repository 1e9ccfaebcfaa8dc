"""Writes the meshes of the bundled scenes into this folder."""

import math
import struct
from pathlib import Path

Point = tuple[float, float, float]
Polygon = list[Point]


def prism(outline: list[tuple[float, float]], depth: float) -> list[Polygon]:
    """A counter-clockwise outline in the xy plane, drawn out along z."""
    front = [(x, y, depth / 2) for x, y in outline]
    back = [(x, y, -depth / 2) for x, y in outline]
    sides = [[back[k - 1], back[k], front[k], front[k - 1]] for k in range(len(outline))]
    return [front, back[::-1], *sides]


def galton_pegs() -> list[Polygon]:
    pitch, radius, corners = 0.04, 0.007, 8
    turns = [2 * math.pi * k / corners for k in range(corners)]
    polygons = []
    for row in range(12):
        count = 16 - row % 2
        for column in range(count):
            x, y = (column - (count - 1) / 2) * pitch, 0.61 - 0.032 * row
            polygons += prism([(x + radius * math.cos(a), y + radius * math.sin(a)) for a in turns], 0.03)
    return polygons


def galton_bins() -> list[Polygon]:
    """Dividers with ridged tops, on which no bead can stay."""
    outline = [(-0.0015, 0), (0.0015, 0), (0.0015, 0.22), (0, 0.226), (-0.0015, 0.22)]
    return [face for k in range(16) for face in prism([(x + (k - 7.5) * 0.04, y) for x, y in outline], 0.03)]


def chute(rows: int = 16, columns: int = 12) -> list[Polygon]:
    """A half pipe that starts steep and flattens toward +x, ending at the origin."""

    def point(along: int, across: int) -> Point:
        slope, round_ = math.radians(20 + 45 * along / rows), math.pi * (across / columns - 0.5)
        bend = 0.7 - 0.1 * (1 - math.cos(round_))
        start = math.radians(20)
        x = 0.7 * math.sin(start) - bend * math.sin(slope)
        y = 0.7 * math.cos(start) - bend * math.cos(slope)
        return x, y, 0.1 * math.sin(round_)

    cells = [(i, k) for i in range(rows) for k in range(columns)]
    return [[point(i, k), point(i + 1, k), point(i + 1, k + 1), point(i, k + 1)] for i, k in cells]


def ring() -> list[Polygon]:
    """A torus about y, of radii 1 and 0.25."""

    def point(around: int, through: int) -> Point:
        a, b = 2 * math.pi * (around % 48) / 48, 2 * math.pi * (through % 20) / 20
        reach = 1 + 0.25 * math.cos(b)
        return reach * math.cos(a), 0.25 * math.sin(b), reach * math.sin(a)

    return [[point(i, k), point(i, k + 1), point(i + 1, k + 1), point(i + 1, k)] for i in range(48) for k in range(20)]


def rock() -> list[Polygon]:
    """A piece of crushed stone, 40 mm long: an uneven antiprism of five sides, with a blunt point at each end."""
    upper = [(19, 5, 2), (5, 8, 12), (-14, 6, 9), (-16, 4, -7), (4, 9, -11)]
    lower = [(14, -6, 11), (-6, -8, 13), (-21, -5, 0), (-5, -7, -13), (15, -5, -8)]
    faces = []
    for k in range(5):
        faces += [[(-1, 10, 1), upper[k], upper[k - 1]], [(1, -10, 0), lower[k - 1], lower[k]]]
        faces += [[upper[k - 1], upper[k], lower[k - 1]], [lower[k - 1], upper[k], lower[k]]]
    return [[(x / 1000, y / 1000, z / 1000) for x, y, z in face] for face in faces]


def as_obj(polygons: list[Polygon]) -> str:
    numbers: dict[Point, int] = {}
    faces = [" ".join(str(numbers.setdefault(point, len(numbers) + 1)) for point in face) for face in polygons]
    vertices = [" ".join(f"{round(value, 5) + 0:g}" for value in point) for point in numbers]
    lines = ["# Written by make_meshes.py", *(f"v {text}" for text in vertices), *(f"f {text}" for text in faces)]
    return "\n".join(lines) + "\n"


def as_cad_stl(quads: list[Polygon]) -> bytes:
    """As a CAD program would export it: binary, in millimetres, with z up."""
    triangles = [corners for a, b, c, d in quads for corners in ((a, b, c), (a, c, d))]
    facets = [[round(1000 * value, 2) for x, y, z in corners for value in (x, -z, y)] for corners in triangles]
    header = struct.pack("<80sI", b"Written by make_meshes.py", len(facets))
    return header + b"".join(struct.pack("<12x9f2x", *facet) for facet in facets)


if __name__ == "__main__":
    for make in (galton_pegs, galton_bins, chute, ring, rock):
        Path(__file__).with_name(f"{make.__name__}.obj").write_text(as_obj(make()))
    Path(__file__).with_name("chute_mm.stl").write_bytes(as_cad_stl(chute(32, 20)))
