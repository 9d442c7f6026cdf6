"""Comparisons, as rows of a Markdown table and as a chart."""

import math
import platform
import re
from dataclasses import dataclass
from enum import Enum
from html import escape
from pathlib import Path

from .measure import Command
from .tools import CORES, Tools


class Measure(Enum):
    """The value is what follows the ratio."""

    SPEED = "x as fast"
    TIME = "x the time"
    MEMORY = "x the memory"
    MEGABYTES = " MB"


@dataclass
class Row:
    title: str
    ours: Command
    # The fastest of these is the peer.
    peers: list[Command]
    measure: Measure
    headline: bool = False

    @property
    def peer(self) -> Command:
        return min(self.peers, key=lambda peer: peer.seconds)

    @property
    def value(self) -> float:
        if self.measure is Measure.MEGABYTES:
            return self.ours.peak_bytes / 1e6
        if self.measure is Measure.MEMORY:
            return self.ours.peak_bytes / self.peer.peak_bytes
        time = (self.ours.seconds / self.ours.work) / (self.peer.seconds / self.peer.work)
        return time if self.measure is Measure.TIME else 1 / time

    def markdown(self) -> str:
        sides = [self.ours, self.peer] if self.peers else [self.ours]
        cells = [
            self.title,
            timed(self.ours),
            timed(self.peer) if self.peers else "",
            figure(self.value) + self.measure.value,
            " / ".join(f"{side.peak_bytes / 1e6:.0f}" for side in sides),
            " / ".join(figure(side.output_bytes / 1e6) for side in sides if side.output),
        ]
        return f"| {' | '.join(cells)} |"


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def timed(command: Command) -> str:
    ran = f" ({command.backend})" if command.backend not in command.label else ""
    spread = (max(command.times) - min(command.times)) / 2 / command.seconds
    return f"{command.label}{ran}: {command.seconds:.3f} s" + (f" ±{spread:.0%}" if len(command.times) > 1 else "")


def heading(tools: Tools) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (
        f"{tools.version} on {CORES} cores of {model[1] if model else platform.machine()}. "
        f"OpenCL device: {tools.device}.\n"
        "Times are medians of whole commands taken in turns, ± half their range. Pairs are gpupad / peer.\n\n"
        "| job | gpupad | against | result | peak MB | output MB |\n" + "| --- " * 6 + "|"
    )


def chart(all_rows: list[Row], device: str) -> str:
    """A bar from 1x to each headline row's speed, on a logarithmic axis."""
    rows = [row for row in all_rows if row.headline]
    values = [row.value for row in rows]
    low, high = min([0.8, *values]) / 1.1, max([2, *values]) * 1.6
    width, left, top, pitch = 860, 380, 56, 38
    bottom = top + pitch * len(rows)

    def x(value: float) -> int:
        return round(left + (width - left) * math.log(value / low) / math.log(high / low))

    def text(at: int, y: int, words: str, style: str = "") -> str:
        return f'<text x="{at}" y="{y}" {style}>{escape(words.replace("`", ""))}</text>'

    faint = 'fill="#59636e" font-size="11"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 28}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(12, 22, "How many times as fast gpupad is", 'font-weight="bold" font-size="15"'),
        text(12, 40, f"Whole commands. OpenCL device: {device}", faint),
    ]
    for line in (line for line in (0.5, 1, 2, 5, 10, 20, 50, 100, 200) if low < line < high):
        parts.append(f'<path d="M{x(line)} {top}V{bottom}" stroke="{"#59636e" if line == 1 else "#e1e4e8"}"/>')
        parts.append(text(x(line), bottom + 16, f"{line}x", f'{faint} text-anchor="middle"'))
    for number, row in enumerate(rows):
        y = top + pitch * number
        start, end = sorted((x(1), x(row.value)))
        parts.append(text(12, y + 16, row.title))
        parts.append(text(12, y + 30, f"{row.ours.label} against {row.peer.label}", faint))
        parts.append(f'<rect x="{start}" y="{y + 10}" width="{max(2, end - start)}" height="18" fill="#3572b0"/>')
        parts.append(text(end + 6, y + 24, f"{figure(row.value)}x"))
    return "\n".join([*parts, "</svg>\n"])
