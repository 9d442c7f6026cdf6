"""The command lines of gpupad and its peers, each with a check that it did the work."""

import json
import os
import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from .inputs import Inputs, Media
from .measure import BenchError, Command, run

CORES = len(os.sched_getaffinity(0))
WARM_UP_FRAMES = "12"
JPEG_QSCALE = "3"


@dataclass(frozen=True)
class Encoding:
    """Settings that both sides are given, so that neither one's defaults count."""

    encoder: str
    suffix: str
    quality: dict[str, str] = field(default_factory=dict)
    options: dict[str, str] = field(default_factory=dict)
    pix_fmt: str = "yuv420p"

    def for_gpupad(self) -> list[str]:
        flags = [f"--{name}={value}" for name, value in self.quality.items()]
        flags += [f"--encoder-option={key}={value}" for key, value in self.options.items()]
        return ["--no-follow", "--codec", self.encoder, *flags]

    def for_ffmpeg(self) -> list[str]:
        settings = {"b" if name == "bitrate" else name: value for name, value in self.quality.items()} | self.options
        return ["-c:v", self.encoder, *(word for name, value in settings.items() for word in (f"-{name}:v", value))]


def check_gpupad(backend: str, frames: int, stdout: str) -> str:
    results = [json.loads(line) for line in stdout.splitlines()]
    if {result["status"] for result in results} != {"ok"}:
        raise BenchError("not every status is ok")
    ran = sorted({result["backend"] for result in results})
    if not all(name.startswith(("cpu", "opencl") if backend == "auto" else backend) for name in ran):
        raise BenchError(f"asked for the back end {backend}, got {ran}")
    if (done := sum(result["frames"] for result in results)) != frames:
        raise BenchError(f"{done} frames in place of {frames}")
    return ", ".join(ran)


def check_ffmpeg(frames: int, stdout: str) -> str:
    done = max(map(int, re.findall(r"^frame=(\d+)", stdout, re.MULTILINE)), default=0)
    if done != frames:
        raise BenchError(f"{done} frames in place of {frames}")
    return ""


def version(ffmpeg: str) -> str:
    return "FFmpeg " + run([ffmpeg, "-version"]).stdout.split()[2].split("-")[0]


class Tools:
    def __init__(self, gpupad: Path, more_ffmpegs: list[str], inputs: Inputs) -> None:
        self.program = str(gpupad)
        self.out = inputs.scratch / "out"
        self.warm = self.caches(inputs.scratch / "cache")
        self.ffmpegs = {program: version(program) for program in ["ffmpeg", *more_ffmpegs]}
        self.version = run([self.program, "--version"]).stdout.splitlines()[0]
        trial = self.gpupad("opencl", inputs.clip("64x64", 2), "-w iw+100")
        self.device: str = json.loads(run(trial.argv, trial.env).stdout)["device"]

    @staticmethod
    def caches(folder: Path) -> dict[str, str]:
        """Moves gpupad's kernel cache, and those of PoCL and NVIDIA's driver."""
        return {name: str(folder / name) for name in ("XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")}

    def gpupad(self, backend: str, media: Media, flags: str, to: Encoding | str | None = None) -> Command:
        """`to` is an encoding, the name of a file or folder, or None for the null format."""
        named = "auto" if backend == "blocks" else backend
        argv = [self.program, "--json", "--backend", named, "-i", str(media.path), *flags.split()]
        command = Command(f"`{backend}`", argv, self.warm, partial(check_gpupad, backend, media.frames))
        if to is None:
            argv += ["--format", "null", "-o", "-"]
        elif isinstance(to, str):
            command.output = self.out / to
            argv += ["-o", f"{self.out}/{to}"]
        else:
            command.output = self.out / f"out{to.suffix}"
            argv += [*to.for_gpupad(), "-o", str(command.output)]
            command.warm_up = [*argv, "--frames", WARM_UP_FRAMES]
        return command

    def ffmpeg(
        self, name: str, media: Media, graph: str, to: Encoding | None = None, program: str = "ffmpeg"
    ) -> Command:
        argv = [program, "-v", "error", "-nostdin", "-progress", "pipe:1"]
        argv += ["-i", str(media.path), "-vf", graph, "-fps_mode", "passthrough"]
        output = self.out / f"out{to.suffix}" if to else None
        tail = [*to.for_ffmpeg(), "-c:a", "copy", str(output)] if to else ["-f", "null", "-"]
        label = f"`{name}`, {self.ffmpegs[program]}"
        check = partial(check_ffmpeg, media.frames)
        return Command(label, argv + tail, self.warm, check, [*argv, "-frames:v", "2", *tail], output)

    def every_ffmpeg(self, name: str, media: Media, graph: str, to: Encoding | None = None) -> list[Command]:
        return [self.ffmpeg(name, media, graph, to, program) for program in self.ffmpegs]

    def pad_opencl(self, media: Media, to: Encoding | None = None) -> Command:
        """On the device that gpupad chose."""
        name = re.sub(r"[\\',=]", r"\\\g<0>", self.device)
        command = self.ffmpeg("pad_opencl", media, "hwupload,pad_opencl=iw+100,hwdownload,format=yuv420p", to)
        for argv in filter(None, (command.argv, command.warm_up)):
            argv[1:1] = ["-init_hw_device", f"opencl=o,device_name={name}", "-filter_hw_device", "o"]
        return command

    def a_file(self, name: str, folder: Media, script: str, *values: str) -> Command:
        """Runs `script` for each file, `{}`, on all cores. The output folder is `$2`, and `values` follow it."""
        script = f'cd "$0" && printf "%s\\n" * | xargs -P "$1" -I {{}} {script}'
        argv = ["sh", "-c", script, str(folder.path), str(CORES), str(self.out), *values]

        def check(_: str) -> str:
            if (done := len(list(self.out.iterdir()))) != folder.frames:
                raise BenchError(f"{done} files in place of {folder.frames}")
            return ""

        return Command(f"one {name} a file, {CORES} at once", argv, check=check, output=self.out)

    def ffmpeg_a_file(self, folder: Media, graph: str) -> Command:
        script = 'ffmpeg -v error -nostdin -i {} -vf "$3" -q:v "$4" -update 1 "$2/{}"'
        command = self.a_file(self.ffmpegs["ffmpeg"], folder, script, graph, JPEG_QSCALE)
        command.warm_up = ["ffmpeg", "-version"]
        return command

    def vips_a_file(self, folder: Media, side: int, quality: int) -> Command:
        """It only scales to JPEG: a border would take it a second command."""
        name = run(["vips", "--version"]).stdout.strip().replace("-", " ", 1).split("-")[0]
        script = 'vips thumbnail {} "$2/{}.jpg[Q=$4,subsample-mode=on]" "$3" --height "$3"'
        return self.a_file(f"`thumbnail` of {name}", folder, script, str(side), str(quality))
