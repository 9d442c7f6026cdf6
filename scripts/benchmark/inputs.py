"""Generates the inputs, and keeps them between runs under names that depend on how they were made."""

import json
import os
import random
import shutil
import struct
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .measure import BenchError, run

FFMPEG = ["ffmpeg", "-v", "error", "-y"]
# Grain gives encoders some of the work that a camera's picture does.
GRAIN = "-vf noise=alls=5:allf=t"


@dataclass(frozen=True)
class Media:
    path: Path
    # Of a folder: in all its files together.
    frames: int


class Inputs:
    def __init__(self, scratch: Path, smoke: bool) -> None:
        self.scratch = scratch
        self.smoke = smoke

    def count(self, full: int) -> int:
        return max(2, full // 25) if self.smoke else full

    def _kept(self, recipe: str, suffix: str, make: Callable[[Path], object]) -> Path:
        path = self.scratch / "in" / f"{zlib.crc32(recipe.encode()):08x}{suffix}"
        if not path.exists():
            print(f"making {path.name}: {recipe}", file=sys.stderr)
            partial = path.with_name(f"partial{suffix}")
            partial.parent.mkdir(parents=True, exist_ok=True)
            if partial.is_dir():
                shutil.rmtree(partial)
            make(partial)
            partial.rename(path)
            # Or the disk would still be busy with it while the clock runs.
            os.sync()
        if path.is_file():
            # Into the page cache, for whichever side runs first.
            with path.open("rb") as file:
                while file.read(1 << 20):
                    pass
        return path

    def clip(self, size: str, frames: int, suffix: str = ".y4m", options: str = "-pix_fmt yuv420p") -> Media:
        frames = self.count(frames)
        recipe = f"-f lavfi -i testsrc2={size}:r=30 -frames:v {frames} {options}"
        return Media(self._kept(recipe, suffix, lambda path: run([*FFMPEG, *recipe.split(), str(path)])), frames)

    def h264(self, size: str, frames: int) -> Media:
        return self.clip(size, frames, ".mp4", f"{GRAIN} -pix_fmt yuv420p -c:v libx264 -preset veryfast -crf 20")

    def looped(self, clip: Media, times: int) -> Media:
        command = [*FFMPEG, "-stream_loop", str(times - 1), "-i", str(clip.path), "-c", "copy"]
        recipe = f"{clip.path.name} {times} times over"
        return Media(self._kept(recipe, clip.path.suffix, lambda path: run([*command, str(path)])), clip.frames * times)

    def rotated(self, size: str, frames: int) -> Media:
        """Raw yuv420p with a quarter turn. FFmpeg reads such a MOV file but cannot write it, so we mend its header."""
        clip = self.clip(size, frames)

        def make(path: Path) -> None:
            run([*FFMPEG, "-i", str(clip.path), "-c:v", "rawvideo", str(path)])
            with path.open("r+b") as file:
                start = file.seek(max(0, path.stat().st_size - 65536))
                index = file.read()
                file.seek(start + index.rindex(b"stsd") + 16)
                file.write(b"I420")
                file.seek(start + index.rindex(b"tkhd") + 44)
                file.write(struct.pack(">9i", 0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30))

        return Media(self._kept(f"{clip.path.name} turned", ".mov", make), clip.frames)

    def photos(self, count: int) -> Media:
        recipe = f"-f lavfi -i testsrc2=800x600 -frames:v {count} {GRAIN} -pix_fmt yuvj420p -q:v 3"

        def make(folder: Path) -> None:
            folder.mkdir()
            run([*FFMPEG, *recipe.split(), f"{folder}/%04d.jpg"])

        return Media(self._kept(recipe, "", make), count)

    def renders(self, count: int) -> Media:
        """Numbered PNG frames."""
        recipe = f"-f lavfi -i testsrc2=1280x720 -frames:v {count} -pix_fmt rgb24"

        def make(folder: Path) -> None:
            folder.mkdir()
            run([*FFMPEG, *recipe.split(), f"{folder}/%04d.png"])

        return Media(self._kept(recipe, "", make), count)

    def large_photos(self, count: int, suffix: str = ".jpg") -> Media:
        """12 megapixels each, and a few megabytes as a JPEG. A HEIC is that JPEG, as vips saves it."""
        size = "400x300" if self.smoke else "4000x3000"
        recipe = f"-f lavfi -i testsrc2={size} -frames:v {count} {GRAIN} -pix_fmt yuvj420p -qmin 1 -q:v 2"

        def make(folder: Path) -> None:
            folder.mkdir()
            run([*FFMPEG, *recipe.split(), f"{folder}/%04d.jpg"])
            for photo in sorted(folder.iterdir()) if suffix != ".jpg" else []:
                run(["vips", "copy", str(photo), str(photo.with_suffix(suffix))])
                photo.unlink()

        return Media(self._kept(f"{recipe} as {suffix}", "", make), count)

    def bc7(self) -> Media:
        side = 1024 if self.smoke else 8192

        def make(path: Path) -> None:
            generator = random.Random(1)
            with path.open("wb") as file:
                file.write(struct.pack("<4s7I44x", b"DDS ", 124, 0x81007, side, side, side * side, 0, 0))
                file.write(struct.pack("<2I4s20xI16x", 32, 4, b"DX10", 0x1000))
                # BC7_UNORM, two dimensions, no flags, one layer, unknown alpha mode.
                file.write(struct.pack("<5I", 98, 3, 0, 1, 0))
                for _ in range(side // 4):
                    file.write(generator.randbytes(side * 4))

        return Media(self._kept(f"BC7, {side}x{side}, random blocks", ".dds", make), 1)


def probe(path: Path) -> tuple[Media, str]:
    """Someone's own file, and the codec of its video."""
    options = "-v error -threads 0 -select_streams V:0 -count_frames -show_entries stream=codec_name,nb_read_frames"
    streams = json.loads(run(["ffprobe", *options.split(), "-of", "json", str(path)]).stdout)["streams"]
    if not streams:
        raise BenchError(f"{path} has no video")
    return Media(path, int(streams[0]["nb_read_frames"])), streams[0]["codec_name"]
