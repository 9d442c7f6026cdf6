"""Runs commands in turns, and records their time and peak memory."""

import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path


class BenchError(Exception):
    """A command failed, or did other work than it was asked to."""


@dataclass
class Run:
    seconds: float
    peak_bytes: int
    stdout: str


def run(argv: Sequence[str], env: dict[str, str] | None = None) -> Run:
    """Linux counts the parent's memory into a child's peak, so this script never holds much."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        child = subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, env={**os.environ, **(env or {})}
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode:
            message = stderr.read().decode(errors="replace")[-2000:]
            raise BenchError(f"exit code {child.returncode} from {shlex.join(argv)}\n{message}")
        return Run(seconds, usage.ru_maxrss * 1024, stdout.read().decode(errors="replace"))


@dataclass(eq=False)
class Command:
    """One side of a comparison, and what was measured of it."""

    label: str
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
    # Takes standard output, raises if the wrong work was done, and gives the back end that ran, if any.
    check: Callable[[str], str] = lambda _: ""
    # A shorter command that fills the same caches. By default the command warms up with itself.
    warm_up: list[str] | None = None
    output: Path | None = None
    # What times are divided by before they are compared, such as bytes or pixels.
    work: float = 1

    times: list[float] = field(default_factory=list)
    peaks: list[int] = field(default_factory=list)
    backend: str = ""
    output_bytes: int = 0

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    @property
    def peak_bytes(self) -> float:
        return statistics.median(self.peaks)


def empty(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)


def size(path: Path) -> int:
    return sum(size(child) for child in path.iterdir()) if path.is_dir() else path.stat().st_size


def take_turns(commands: list[Command], rounds: int, out: Path) -> None:
    """Every run starts with `out` empty. Every other round goes backwards, so that drift favours no side."""
    for command in commands:
        empty(out)
        run(command.warm_up or command.argv, command.env)
    for number in range(rounds):
        for command in reversed(commands) if number % 2 else commands:
            empty(out)
            result = run(command.argv, command.env)
            try:
                command.backend = command.check(result.stdout)
            except BenchError as error:
                raise BenchError(f"{error}, from {shlex.join(command.argv)}") from error
            command.times.append(result.seconds)
            command.peaks.append(result.peak_bytes)
            command.output_bytes = size(command.output) if command.output else 0
    empty(out)
