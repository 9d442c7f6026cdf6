"""gpupad's default encode of an H.264 clip, beside the curve of size and quality that FFmpeg draws over its CRFs."""

import json
import math
import re
import statistics
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from html import escape
from pathlib import Path

from .inputs import Media, probe
from .measure import BenchError, Command, run, take_turns
from .tools import Tools, check_gpupad

DEFAULT_CRF = 23
STEP = 3
# Where the picture goes: on the codec's grid of blocks, and off it.
PLACES = ((0, 0), (50, 22))
HEADING = (
    "| clip | picture at | bytes of the input's | PSNR | over FFmpeg at that size | SSIM over it | over CRF 23 "
    "| faster by | peak MB |\n" + "| --- " * 9 + "|"
)


@dataclass(frozen=True)
class Point:
    """An output: its video's bytes over the input's, and its luma's PSNR and SSIM, both in dB."""

    size: float
    psnr: float
    ssim: float


@dataclass
class Comparison:
    name: str
    place: tuple[int, int]
    ours: Point
    curve: dict[int, Point]
    # FFmpeg's point at our size.
    theirs: Point
    speed: float
    peaks: tuple[float, float]

    def markdown(self) -> str:
        cells = [
            self.name,
            "{},{}".format(*self.place),
            f"{self.ours.size:.2f}x",
            f"{self.ours.psnr:.1f} dB",
            f"{self.ours.psnr - self.theirs.psnr:+.1f}",
            f"{self.ours.ssim - self.theirs.ssim:+.1f}",
            f"{self.ours.psnr - self.curve[DEFAULT_CRF].psnr:+.1f}",
            f"{self.speed:.1f}x",
            " / ".join(f"{peak / 1e6:.0f}" for peak in self.peaks),
        ]
        return f"| {' | '.join(cells)} |"


def video_bytes(path: Path) -> int:
    options = "-v error -select_streams V:0 -show_entries packet=size -of json"
    return sum(int(it["size"]) for it in json.loads(run(["ffprobe", *options.split(), str(path)]).stdout)["packets"])


def judge(command: Command, clip: Media, place: tuple[int, int]) -> Point:
    """Runs `command`, and compares its picture with the input's, frame by frame."""
    assert command.output
    command.output.parent.mkdir(parents=True, exist_ok=True)
    command.check(run(command.argv, command.env).stdout)
    x, y = place
    graph = (
        f"[0:V:0]crop=iw-100:ih-{2 * y}:{x}:{y},settb=1,setpts=N[ours];"
        "[1:V:0]settb=1,setpts=N,split[a][b];[ours][a]psnr[seen];[seen][b]ssim"
    )
    argv = ["ffmpeg", "-nostdin", "-i", str(command.output), "-i", str(clip.path), "-lavfi", graph, "-f", "null", "-"]
    log = subprocess.run(argv, capture_output=True, text=True, errors="replace", check=True).stderr
    psnr, ssim = re.search(r"PSNR y:(\S+)", log), re.search(r"SSIM Y:\S+ \((\S+)\)", log)
    if not psnr or not ssim:
        raise BenchError(f"FFmpeg gave no PSNR or SSIM for {clip.path}")
    size = video_bytes(command.output) / video_bytes(clip.path)
    command.output.unlink()
    return Point(size, float(psnr[1]), float(ssim[1]))


def compare(tools: Tools, path: Path, rounds: int) -> Iterator[Comparison]:
    clip, codec = probe(path)
    if codec != "h264":
        raise BenchError(f"{path} is {codec}, not H.264")
    for place in PLACES:
        yield compare_at(tools, clip, place, rounds)


def compare_at(tools: Tools, clip: Media, place: tuple[int, int], rounds: int) -> Comparison:
    x, y = place
    output = tools.out / f"out{clip.path.suffix}"
    flags = f"--json -w iw+100 -h ih+{2 * y} -x {x} -y {y}"
    argv = [tools.program, *flags.split(), "-i", str(clip.path), "-o", str(output)]
    gpupad = Command("gpupad", argv, tools.warm, partial(check_gpupad, "auto", clip.frames), output=output)

    def ffmpeg(crf: float) -> Command:
        options = f"-vf pad=iw+100:ih+{2 * y}:{x}:{y} -fps_mode passthrough -c:v libx264 -crf {crf:.1f} -c:a copy -sn"
        argv = ["ffmpeg", "-v", "error", "-nostdin", "-i", str(clip.path), *options.split(), str(output)]
        return Command("FFmpeg", argv, warm_up=["true"], output=output)

    ours = judge(gpupad, clip, place)
    # From the default, the curve is drawn until it has passed our size.
    crfs = [DEFAULT_CRF]
    curve = {DEFAULT_CRF: judge(ffmpeg(DEFAULT_CRF), clip, place)}
    step = -STEP if curve[DEFAULT_CRF].size < ours.size else STEP
    while len(crfs) < 2 or ((curve[crfs[-1]].size - ours.size) * step > 0 and 0 < crfs[-1] + step <= 51):
        crfs.append(crfs[-1] + step)
        curve[crfs[-1]] = judge(ffmpeg(crfs[-1]), clip, place)
    near, far = curve[crfs[-2]], curve[crfs[-1]]
    share = math.log(ours.size / near.size) / math.log(far.size / near.size)
    theirs = Point(ours.size, near.psnr + share * (far.psnr - near.psnr), near.ssim + share * (far.ssim - near.ssim))

    peer = ffmpeg(min(max(crfs[-2] + share * step, 1), 51))
    take_turns([gpupad, peer], rounds, tools.out)
    peaks = (gpupad.peak_bytes, peer.peak_bytes)
    return Comparison(clip.path.stem, place, ours, curve, theirs, peer.seconds / gpupad.seconds, peaks)


def summary(comparisons: list[Comparison]) -> Iterator[str]:
    for place in PLACES:
        if group := [it for it in comparisons if it.place == place]:
            gains, speeds = [it.ours.psnr - it.theirs.psnr for it in group], [it.speed for it in group]
            yield (
                f"At {place[0]},{place[1]}: at most {max(it.ours.size for it in group):.2f}x the bytes; "
                f"{statistics.mean(gains):+.2f} dB on average and {min(gains):+.2f} at worst; "
                f"{statistics.geometric_mean(speeds):.2f}x as fast, and {min(speeds):.2f}x at worst."
            )


def plot(comparisons: list[Comparison]) -> str:
    """A panel for each clip, with size on a logarithmic axis: FFmpeg's curves as lines, and gpupad as dots."""
    names = list(dict.fromkeys(it.name for it in comparisons))
    columns, width, height, top = 4, 215, 150, 50
    colors = dict(zip(PLACES, ("#3572b0", "#d9822b"), strict=True))
    faint = 'fill="#59636e" font-size="11"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{columns * width}" '
        f'height="{top + height * math.ceil(len(names) / columns)}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="22" font-weight="bold" font-size="15">Luma PSNR against size, in bytes of the input\'s</text>',
        f'<text x="12" y="40" {faint}>Dots: gpupad by default. Lines: FFmpeg over its CRFs, with a ring at 23. '
        "Blue: picture at 0,0. Orange: at 50,22.</text>",
    ]
    for number, name in enumerate(names):
        group = [it for it in comparisons if it.name == name]
        points = [point for it in group for point in (it.ours, *it.curve.values())]
        least, most = min(1, *(it.size for it in points)) / 1.1, max(it.size for it in points) * 1.1
        low, high = math.floor(min(it.psnr for it in points) - 0.5), math.ceil(max(it.psnr for it in points) + 0.5)
        parts += [
            f'<g transform="translate({number % columns * width + 44} {top + number // columns * height + 22})">',
            f'<text y="-6">{escape(name)}</text><rect width="160" height="105" fill="none" stroke="#d0d7de"/>',
            f'<text x="-4" y="9" text-anchor="end" {faint}>{high} dB</text>',
            f'<text x="-4" y="105" text-anchor="end" {faint}>{low}</text>',
        ]

        def at(point: Point, box: tuple[float, ...] = (least, most, low, high)) -> tuple[int, int]:
            across = math.log(point.size / box[0]) / math.log(box[1] / box[0])
            return round(160 * across), round(105 * (box[3] - point.psnr) / (box[3] - box[2]))

        for size in (size for size in (0.1, 0.25, 0.5, 1, 1.5, 2.5) if least < size < most):
            x = at(Point(size, low, 0))[0]
            parts.append(f'<path d="M{x} 0v105" stroke="#e1e4e8"/>')
            parts.append(f'<text x="{x}" y="118" text-anchor="middle" {faint}>{size}</text>')
        for it in group:
            color = colors[it.place]
            line = " ".join("{},{}".format(*at(point)) for point in it.curve.values())
            parts.append(f'<polyline points="{line}" fill="none" stroke="{color}"/>')
            for point, fill in ((it.curve[DEFAULT_CRF], "#fff"), (it.ours, color)):
                parts.append(
                    '<circle cx="{}" cy="{}" '.format(*at(point)) + f'r="3.5" fill="{fill}" stroke="{color}"/>'
                )
        parts.append("</g>")
    return "\n".join([*parts, "</svg>\n"])
