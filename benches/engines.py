"""Builds each engine's program, and runs it for timings or for quality."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from scenes import Json

BENCHES = Path(__file__).resolve().parent
ROOT = BENCHES.parent
WORK = BENCHES / "target"
# Each peer's builds, as lists of cargo features, for one thread and for more. The fastest counts in each scene.
PEER_BUILDS: dict[str, tuple[list[list[str]], list[list[str]]]] = {
    "rapier": ([[], ["simd8"]], [["parallel"], ["simd8", "parallel"]]),
    "box3d": ([[]], [[]]),
}
CHECK_FAILED = 1


def output_of(command: list[str], stdin: int | None = None) -> str:
    """Standard output, also of a run whose health is out of bounds."""
    done = subprocess.run(command, stdin=stdin, capture_output=True, text=True, check=False)
    if done.returncode not in (0, CHECK_FAILED) or not done.stdout:
        raise SystemExit(f"{' '.join(command)} failed: {done.stderr.strip()}")
    return done.stdout


@dataclass(frozen=True)
class Program:
    """One build of one engine."""

    engine: str
    build: str
    command: tuple[str, ...]

    def time(self, scene: Path, threads: int) -> Json:
        report: Json = json.loads(output_of([*self.command, str(scene), "--threads", str(threads)]))
        return report

    def health(self, scene: Path, threads: int, sinew: Path) -> Json:
        """Every engine's motion is judged by the same code."""
        run = [*self.command, str(scene), "--threads", str(threads)]
        if self.engine == "sinew":
            return dict(json.loads(output_of([*run, "--check"]))["health"])
        with subprocess.Popen([*run, "--trace"], stdout=subprocess.PIPE) as peer:
            assert peer.stdout
            return dict(json.loads(output_of([str(sinew), "health", str(scene), "-", "--json"], peer.stdout.fileno())))


def build_sinew() -> Path:
    """A plain release build, with no compiler flags."""
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    return Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release/sinew"


def sinew_program(path: Path, simd: str) -> Program:
    return Program("sinew", simd, (str(path), "run", "--json", "--simd", simd))


def peer_programs(peer: str, threads: int, rebuild: bool) -> list[Program]:
    """Builds for this very processor."""
    programs = []
    for features in PEER_BUILDS[peer][threads > 1]:
        path = WORK / "-".join([peer, *features])
        if rebuild or not path.exists():
            target = BENCHES / peer / "target"
            flags = {
                "RUSTFLAGS": "-C target-cpu=native",
                "CFLAGS": "-O3 -march=native",
                "CARGO_TARGET_DIR": str(target),
            }
            command = ["cargo", "build", "--release", "--quiet", "--features", ",".join(features)]
            subprocess.run(command, cwd=BENCHES / peer, env=os.environ | flags, check=True)
            shutil.copy(target / f"release/sinew-bench-{peer}", path)
        programs.append(Program(peer, "+".join(features) or "default", (str(path),)))
    return programs
