"""Ratio against speed, as an SVG picture with logarithmic axes."""

import math
from typing import NamedTuple

WIDTH, HEIGHT = 640, 360
LEFT, RIGHT, TOP, BOTTOM = 64, 610, 40, 310
OURS, THEIRS, GRID = "#c2410c", "#475569", "#e2e8f0"


class Point(NamedTuple):
    ratio: float
    rate: float


class Axis:
    def __init__(self, values: list[float], start: float, end: float) -> None:
        self.low, self.high = math.log10(min(values) / 1.6), math.log10(max(values) * 1.6)
        self.start, self.end = start, end

    def place(self, value: float) -> int:
        return round(self.start + (self.end - self.start) * (math.log10(value) - self.low) / (self.high - self.low))

    def ticks(self) -> list[int]:
        candidates = [step * 10**power for power in range(6) for step in (1, 3)]
        return [tick for tick in candidates if self.low <= math.log10(tick) <= self.high]


def text(x: int, y: int, words: object, anchor: str = "middle", colour: str = THEIRS) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def draw(points: dict[str, Point], kind_of_files: str, rate_title: str) -> str:
    across = Axis([point.rate for point in points.values()], LEFT, RIGHT)
    up = Axis([point.ratio for point in points.values()], BOTTOM, TOP)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        text(12, 22, f"Compression ratio (geometric means over the {kind_of_files} files)", "start"),
        text((LEFT + RIGHT) // 2, HEIGHT - 10, rate_title),
    ]
    for tick in across.ticks():
        x = across.place(tick)
        parts += [f'<path d="M{x} {TOP}V{BOTTOM}" stroke="{GRID}"/>', text(x, BOTTOM + 18, tick)]
    for tick in up.ticks():
        y = up.place(tick)
        parts += [f'<path d="M{LEFT} {y}H{RIGHT}" stroke="{GRID}"/>', text(LEFT - 8, y + 4, tick, "end")]
    for name, point in points.items():
        x, y = across.place(point.rate), up.place(point.ratio)
        colour = OURS if name.startswith("streak") else THEIRS
        others = ((across.place(other.rate), up.place(other.ratio)) for other in points.values() if other != point)
        is_crowded = any(
            abs(x - other_x) < 90 and (y - 25, x) < (other_y, other_x) < (y, x) for other_x, other_y in others
        )
        label_y = y + 22 if is_crowded else y - 11
        parts += [f'<circle cx="{x}" cy="{y}" r="5" fill="{colour}"/>', text(x, label_y, name, colour=colour)]
    return "\n".join([*parts, "</svg>\n"])
