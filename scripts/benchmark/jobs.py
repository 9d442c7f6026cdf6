"""What is compared with what. A job's docstring is its line in --help."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from .inputs import GRAIN, Inputs, Media, probe
from .measure import Command
from .report import Measure, Row
from .tools import JPEG_QSCALE, Encoding, Tools

HD = "1920x1080"
WIDER = "-w iw+100"
PAD = "pad=iw+100:ih"
BACKENDS = ("cpu", "opencl-buffer", "opencl-image")

ENCODINGS = {
    "h264": Encoding("libx264", ".mp4", {"preset": "veryfast", "crf": "23"}),
    "hevc": Encoding("libx265", ".mp4", {"preset": "ultrafast", "crf": "28"}),
    "av1": Encoding("libsvtav1", ".mp4", {"preset": "11", "crf": "35"}),
    "vp9": Encoding("libvpx-vp9", ".webm", {"crf": "32"}, {"b": "0", "cpu-used": "5", "row-mt": "1"}),
    "prores": Encoding("prores_aw", ".mov", {}, {"profile": "2"}, "yuv422p10le"),
    "mpeg2video": Encoding("mpeg2video", ".mkv", {"bitrate": "8M"}, {"g": "12", "bf": "0"}),
    "mpeg4": Encoding("mpeg4", ".mkv", {"bitrate": "8M"}, {"g": "12", "bf": "0"}),
    "ffv1": Encoding("ffv1", ".mkv", {}, {"level": "3", "slices": "4", "coder": "0", "context": "0", "g": "1"}),
}


@dataclass
class Trial:
    """Rows whose commands take turns together. A command in several rows runs once a round."""

    rounds: int
    rows: list[Row]

    def commands(self) -> list[Command]:
        return list(dict.fromkeys(command for row in self.rows for command in (row.ours, *row.peers)))


Trials = Iterator[Trial]


def faster(title: str, ours: Command, peers: list[Command]) -> list[Row]:
    """A row for each peer. The first goes into the chart."""
    return [Row(title, ours, [peer], Measure.SPEED, headline=peer is peers[0]) for peer in peers]


def with_auto(
    tools: Tools, title: str, media: Media, flags: str, to: Encoding | str | None = None
) -> tuple[Command, Row]:
    """The job as users run it, and the row that sets `auto` beside the best named back end."""
    auto, *named = (tools.gpupad(backend, media, flags, to) for backend in ("auto", "cpu", "opencl"))
    return auto, Row(title, auto, named, Measure.TIME)


def raw(tools: Tools, inputs: Inputs) -> Trials:
    """150 raw 1080p frames to null, on each back end, against pad_opencl and pad."""
    clip = inputs.clip(HD, 150)
    title = f"{clip.frames} raw 1080p frames"
    peer = tools.pad_opencl(clip)
    opencl, image = (tools.gpupad(backend, clip, WIDER) for backend in ("opencl", "opencl-image"))
    yield Trial(3, faster(title, opencl, [peer]) + faster(title, image, [peer]))
    _, auto_row = with_auto(tools, title, clip, WIDER)
    yield Trial(7, [*faster(title, auto_row.peers[0], tools.every_ffmpeg("pad", clip, PAD)), auto_row])


def fit(tools: Tools, inputs: Inputs) -> Trials:
    """Portrait into 1920x1080, against scale,pad."""
    clip = inputs.clip("1080x1920", 150)
    title = f"{clip.frames} raw portrait frames, `--fit`"
    auto, auto_row = with_auto(tools, title, clip, f"--fit {HD}")
    peers = tools.every_ffmpeg("scale,pad", clip, "scale=608:1080,pad=1920:1080:-1:-1")
    yield Trial(5, [*faster(title, auto, peers), auto_row])


def blur(tools: Tools, inputs: Inputs) -> Trials:
    """The same with blurred sides, against split,scale,crop,gblur,overlay."""
    clip = inputs.clip("1080x1920", 150)
    title = f"{clip.frames} raw portrait frames, `--fill blur`"
    auto, auto_row = with_auto(tools, title, clip, f"--fit {HD} --fill blur --blur 30")
    graph = (
        "split[a][b];[a]scale=1920:-2,crop=1920:1080,gblur=sigma=30[back];"
        "[b]scale=608:1080[front];[back][front]overlay=(W-w)/2:0"
    )
    yield Trial(3, [*faster(title, auto, tools.every_ffmpeg("gblur", clip, graph)), auto_row])


def x264(tools: Tools, inputs: Inputs, preset: str, rounds: int) -> Trial:
    clip = inputs.h264(HD, 150)
    title = f"1080p H.264 to H.264, `{preset}`"
    to = Encoding("libx264", ".mp4", {"preset": preset, "crf": "23"})
    auto, auto_row = with_auto(tools, title, clip, WIDER, to)
    peer = tools.pad_opencl(clip, to)
    rows = faster(title, auto, tools.every_ffmpeg("pad", clip, PAD, to))
    rows += [*faster(title, auto, [peer]), Row(title, auto, [peer], Measure.MEMORY), auto_row]
    return Trial(rounds, rows)


def medium(tools: Tools, inputs: Inputs) -> Trials:
    """1080p H.264 to H.264 at the preset medium, against pad and pad_opencl."""
    yield x264(tools, inputs, "medium", 2)


def ultrafast(tools: Tools, inputs: Inputs) -> Trials:
    """The same at ultrafast."""
    yield x264(tools, inputs, "ultrafast", 3)


def letterbox(tools: Tools, folder: Media, title: str, rounds: int) -> Trial:
    auto, auto_row = with_auto(tools, title, folder, f"--fit 640x640 --crf {JPEG_QSCALE}", "photos/")
    peer = tools.ffmpeg_a_file(folder, "scale=640:640:force_original_aspect_ratio=decrease,pad=640:640:-1:-1")
    return Trial(rounds, [*faster(title, auto, [peer]), auto_row])


def jpegs(tools: Tools, inputs: Inputs) -> Trials:
    """100 JPEGs of 800x600 into 640x640, against one FFmpeg a file on all cores."""
    folder = inputs.photos(inputs.count(100))
    yield letterbox(tools, folder, f"{folder.frames} JPEGs, `--fit 640x640`", 3)


def photos(tools: Tools, inputs: Inputs) -> Trials:
    """Folders of 12-megapixel JPEGs and HEICs into 640x640 JPEGs, against vips on all cores."""
    for kind, suffix, count in (("JPEG", ".jpg", 24), ("HEIC", ".heic", 4)):
        folder = inputs.large_photos(inputs.count(count), suffix)
        ours = tools.gpupad("auto", folder, "--fit 640x640 --quality 85", "{stem}.jpg")
        ours.output = tools.out
        title = f"{folder.frames} {kind}s of 12 megapixels, `--fit 640x640`"
        yield Trial(3, faster(title, ours, [tools.vips_a_file(folder, 640, 85)]))


def still(tools: Tools, inputs: Inputs) -> Trials:
    """A single JPEG of 800x600 into 640x640."""
    yield letterbox(tools, inputs.photos(1), "one JPEG, `--fit 640x640`", 9)


def encoders(tools: Tools, inputs: Inputs) -> Trials:
    """A 720p clip through each encoder, against pad with the same settings."""
    # Frames, so that no encoder takes much less than a second, or much more than two.
    lengths = {"libvpx-vp9": 20, "mpeg2video": 150, "mpeg4": 150}
    for to in ENCODINGS.values():
        options = f"{GRAIN} -pix_fmt {to.pix_fmt} {' '.join(to.for_ffmpeg())}"
        clip = inputs.clip("1280x720", lengths.get(to.encoder, 60), to.suffix, options)
        title = f"{clip.frames} 720p frames, {to.encoder}"
        auto, auto_row = with_auto(tools, title, clip, WIDER, to)
        yield Trial(3, [Row(title, auto, [tools.ffmpeg("pad", clip, PAD, to)], Measure.SPEED), auto_row])


def real(path: Path, tools: Tools, _: Inputs) -> Trials:
    clip, codec = probe(path)
    # The file's own container holds its audio, but perhaps no other video codec.
    to = replace(ENCODINGS.get(codec, ENCODINGS["h264"]), suffix=path.suffix if codec in ENCODINGS else ".mkv")
    title = f"{path.name}, {to.encoder}"
    auto, auto_row = with_auto(tools, title, clip, WIDER, to)
    peers = tools.every_ffmpeg("pad", clip, PAD, to)
    yield Trial(3, [*(Row(title, auto, [peer], Measure.SPEED) for peer in peers), auto_row])


def relative(tools: Tools, cases: dict[str, tuple[Media, str, float]], per: str, rounds: int = 3) -> Trials:
    """Sets each case (input, flags, work) beside the first, on each back end."""
    for backend in BACKENDS:
        base, *others = (
            (name, replace(tools.gpupad(backend, clip, flags), work=work))
            for name, (clip, flags, work) in cases.items()
        )
        base[1].label = base[0]
        yield Trial(rounds, [Row(f"{name}{per}", ours, [base[1]], Measure.TIME) for name, ours in others])


def formats(tools: Tools, inputs: Inputs) -> Trials:
    """10-bit 4K, NV12, RGB24 and a rotated clip against yuv420p, per byte, on each back end."""

    def rawvideo(size: str, frames: int, pix_fmt: str) -> Media:
        return inputs.clip(size, frames, ".nut", f"-pix_fmt {pix_fmt} -c:v rawvideo")

    clips = {
        "yuv420p": rawvideo(HD, 100, "yuv420p"),
        "10-bit 4K": rawvideo("3840x2160", 12, "yuv420p10le"),
        "NV12": rawvideo(HD, 100, "nv12"),
        "RGB24": rawvideo(HD, 50, "rgb24"),
        "rotated": inputs.rotated(HD, 100),
    }
    cases = {name: (clip, WIDER, float(clip.path.stat().st_size)) for name, clip in clips.items()}
    yield from relative(tools, cases, ", per byte")


def modes(tools: Tools, inputs: Inputs) -> Trials:
    """The fills edge, mirror and wrap against color, on each back end."""
    clip = inputs.clip(HD, 100)
    fills = [f"--fill {fill}" for fill in ("color", "edge", "mirror", "wrap")]
    yield from relative(tools, {f"`{fill}`": (clip, f"--margin 64 {fill}", 1) for fill in fills}, "")


def sizes(tools: Tools, inputs: Inputs) -> Trials:
    """4K and 8K against 1080p, per pixel, on each back end."""
    cases: dict[str, tuple[Media, str, float]] = {}
    for name, times, frames in (("1080p", 1, 150), ("4K", 2, 38), ("8K", 4, 10)):
        clip = inputs.clip(f"{1920 * times}x{1080 * times}", frames)
        cases[name] = (clip, WIDER, clip.frames * times * times)
    yield from relative(tools, cases, ", per pixel")


def growth(tools: Tools, inputs: Inputs) -> Trials:
    """Ten times the files, and ten times the duration: time and memory."""
    count, clip = inputs.count(100), inputs.h264("1280x720", 90)
    quick = Encoding("libx264", ".mp4", {"preset": "ultrafast", "crf": "23"})
    cases: list[tuple[str, Media, Media, str, Encoding | str]] = [
        ("JPEGs", inputs.photos(count), inputs.photos(count * 10), "--fit 640x640", "photos/"),
        ("H.264 frames", clip, inputs.looped(clip, 10), WIDER, quick),
    ]
    for unit, few, many, flags, to in cases:
        base = replace(tools.gpupad("auto", few, flags, to), label=f"{few.frames} {unit}")
        ours, title = tools.gpupad("auto", many, flags, to), f"{many.frames} {unit}"
        yield Trial(2, [Row(title, ours, [base], Measure.TIME), Row(title, ours, [base], Measure.MEMORY)])


def texture(tools: Tools, inputs: Inputs) -> Trials:
    """An 8192x8192 BC7 texture against cp and sync."""
    dds = inputs.bc7()
    megabytes = dds.path.stat().st_size / 1e6
    title = f"BC7 texture of {megabytes:.0f} MB"
    auto, auto_row = with_auto(tools, title, dds, "--margin 32", "out.dds")
    copy = tools.out / "out.dds"
    peer = Command("`cp`, `sync`", ["sh", "-c", 'cp "$0" "$1" && sync "$1"', str(dds.path), str(copy)], output=copy)
    rows = [Row(title, auto, [peer], Measure.TIME), Row(title, auto, [], Measure.MEGABYTES)]
    yield Trial(5, [*rows, auto_row])


def blocks(tools: Tools, inputs: Inputs) -> Trials:
    """With the blocks kept: ProRes, DNxHR, Hap and MJPEG against pad and a remux, and a JPEG against jpegtran."""
    prores = Encoding("prores", ".mov", {}, {"profile": "3"}, "yuv422p10le")
    dnxhr = Encoding("dnxhd", ".mov", {}, {"profile": "dnxhr_hq"}, "yuv422p")
    cases: list[tuple[str, Encoding, str, int, int]] = [
        ("ProRes HQ", prores, "1920x800", 0, 144),
        ("ProRes HQ", prores, "1440x1080", 240, 0),
        ("DNxHR HQ", dnxhr, "1920x800", 0, 144),
        ("Hap", Encoding("hap", ".mov", pix_fmt="rgba"), "1440x1080", 240, 0),
        ("MJPEG", Encoding("mjpeg", ".mov", {}, {"q": "3"}, "yuvj420p"), "1440x1080", 240, 0),
    ]
    for name, to, size, x, y in cases:
        clip = inputs.clip(size, 240, to.suffix, f"{GRAIN} -pix_fmt {to.pix_fmt} {' '.join(to.for_ffmpeg())}")
        title, copy = f"{clip.frames} frames of {size} {name} into {HD}", tools.out / "out.mov"
        ours = tools.gpupad("blocks", clip, f"-w 1920 -h 1080 -x {x} -y {y}", copy.name)
        script = 'ffmpeg -v error -nostdin -i "$0" -c copy "$1" && sync "$1"'
        remux = Command("a remux, `sync`", ["sh", "-c", script, str(clip.path), str(copy)], output=copy)
        peer = tools.ffmpeg("pad", clip, f"pad=1920:1080:{x}:{y}", to)
        yield Trial(3, [Row(title, ours, [peer], Measure.SPEED), Row(title, ours, [remux], Measure.TIME)])

    photo, copy = Media(next(inputs.large_photos(1).path.iterdir()), 1), tools.out / "out.jpg"
    ours = tools.gpupad("blocks", photo, "-w 4128 -h 3128 -x 64 -y 64", copy.name)
    argv = ["jpegtran", "-optimize", "-copy", "all", "-crop", "4128x3128+64+64", "-outfile", str(copy), str(photo.path)]
    peer = Command("`jpegtran -optimize`", argv, output=copy)
    yield Trial(9, [Row("a JPEG of 12 megapixels", ours, [peer], Measure.TIME)])


def framing(tools: Tools, inputs: Inputs) -> Trials:
    """--trim against the same --crop on a minute of video and on a film, --crop against none, and --cells."""
    options = f"{GRAIN},pad=iw:ih*4/3:0:-1 -pix_fmt yuv420p -c:v libx264 -preset veryfast"
    # Its bars are an eighth of its height each.
    boxed, bars = inputs.clip("1280x540", 150, ".mp4", options), "--crop ih/8,0"
    minute, film = inputs.looped(boxed, 12), inputs.looped(boxed, inputs.count(1000))
    raw, sheet = inputs.clip(HD, 150), inputs.clip("2048x2048", 1, ".png", "-pix_fmt rgba")
    gutter = "--margin 2 --fill edge"
    cases: list[tuple[str, Media, str, str, str | None]] = [
        ("a minute of H.264", minute, "--trim", bars, "out.mp4"),
        ("the first frame of a film", replace(film, frames=1), "--trim --frames 1", f"{bars} --frames 1", None),
        ("raw 1080p", raw, "--crop 20 --margin 20", "--margin 20", None),
        ("a PNG sheet", sheet, f"--cells 16x16 {gutter}", gutter, "out.png"),
        ("raw 1080p", raw, f"--cells 120x120 {gutter}", gutter, None),
    ]
    for title, media, flags, plain, to in cases:
        base = replace(tools.gpupad("auto", media, plain, to), label=f"`{plain}`")
        yield Trial(3, [Row(f"{title}, `{flags}`", tools.gpupad("auto", media, flags, to), [base], Measure.TIME)])


def web(tools: Tools, inputs: Inputs) -> Trials:
    """--web --fit 1080x1920 --fill blur on HLG, against zscale, tonemap, gblur and overlay."""
    tags = "setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=arib-std-b67"
    stated = "-colorspace bt2020nc -color_primaries bt2020 -color_trc arib-std-b67"
    coding = "-c:v libx265 -preset ultrafast -x265-params log-level=none"
    clip = inputs.clip(HD, 60, ".mp4", f"{GRAIN},format=yuv420p10le,{tags} {stated} {coding}")
    graph = (
        "zscale=t=linear:npl=100,format=gbrpf32le,zscale=p=bt709,tonemap=hable:desat=0,"
        "zscale=t=bt709:m=bt709:r=tv,format=yuv420p,split[a][b];[a]crop=608:1080,scale=1080:1920,gblur=sigma=30[back];"
        "[b]scale=1080:608[front];[back][front]overlay=0:(H-h)/2"
    )
    to = Encoding("libx264", ".mp4", {"preset": "medium", "crf": "18"})
    flags = "--web --fit 1080x1920 --fill blur --blur 30 --no-follow --preset medium --crf 18"
    ours, peers = tools.gpupad("auto", clip, flags, "out.mp4"), [tools.ffmpeg("tonemap", clip, graph, to)]
    yield Trial(2, faster(f"{clip.frames} frames of HLG, `--web` with blur", ours, peers))


def sequence(tools: Tools, inputs: Inputs) -> Trials:
    """A folder of PNG frames to H.264 against FFmpeg, and the memory for ten times the frames."""
    few, many, to = inputs.renders(inputs.count(100)), inputs.renders(inputs.count(1000)), ENCODINGS["h264"]
    flags = f"--sequence 25 {WIDER}"
    base, ours = replace(tools.gpupad("auto", few, flags, to), label="a tenth"), tools.gpupad("auto", many, flags, to)
    peers = tools.every_ffmpeg("pad", replace(many, path=many.path / "%04d.png"), f"format=yuv420p,{PAD}", to)
    title = f"{many.frames} PNG frames, `--sequence`"
    yield Trial(2, [Row(title, ours, [peer], Measure.SPEED) for peer in peers])
    yield Trial(1, [Row(title, ours, [base], Measure.MEMORY)])


def choice(tools: Tools, inputs: Inputs) -> Trials:
    """OpenCL against the processor, on each kind of job that `auto` tells apart."""
    clip, fitted = inputs.h264("1280x720", 90), f"--fit {HD}"
    presets = {name: Encoding("libx264", ".mp4", {"preset": name}) for name in ("ultrafast", "veryfast", "medium")}
    cases: list[tuple[str, Media, str, Encoding | str | None]] = [
        ("one JPEG", inputs.photos(1), "--fit 640x640", "photos/"),
        ("raw 1080p", inputs.clip(HD, 150), WIDER, None),
        ("raw portrait, `--fit`", inputs.clip("1080x1920", 150), fitted, None),
        ("720p to MPEG-2", clip, WIDER, ENCODINGS["mpeg2video"]),
        *((f"720p to H.264, `{name}`", clip, WIDER, to) for name, to in presets.items()),
        ("720p to H.264, `medium`, `--fit` and blur", clip, "--fit 720x720 --fill blur", presets["medium"]),
    ]
    for title, media, flags, to in cases:
        opencl, cpu = (tools.gpupad(backend, media, flags, to) for backend in ("opencl", "cpu"))
        yield Trial(7, [Row(title, opencl, [cpu], Measure.TIME)])


def startup(tools: Tools, inputs: Inputs) -> Trials:
    """Two frames with a cold kernel cache against a warm one."""
    clip = inputs.clip(HD, 2)
    for backend in ("opencl-buffer", "opencl-image"):
        warm = replace(tools.gpupad(backend, clip, WIDER), label="warm cache")
        # The output folder is emptied before every run.
        cold = replace(tools.gpupad(backend, clip, WIDER), env=tools.caches(tools.out), warm_up=["true"])
        yield Trial(3, [Row("two frames, cold kernel cache", cold, [warm], Measure.TIME)])


JOBS: dict[str, Callable[[Tools, Inputs], Trials]] = {
    job.__name__: job
    for group in (
        (raw, fit, blur, medium, ultrafast, jpegs, photos),
        (still, encoders, formats, modes, sizes, growth, texture, blocks, framing, web, sequence),
        (choice, startup),
    )
    for job in group
}
