"""Builds each engine's program, and runs it for timings or for quality."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from scenes import Json, with_hulls_for

BENCHES = Path(__file__).resolve().parent
ROOT = BENCHES.parent
WORK = BENCHES / "target"
# Sinew's own entries, with their SIMD levels.
OURS = {"sinew": "auto", "sinew-avx2": "avx2"}
PEERS = ["rapier", "box3d", "jolt"]
# The physics crate without the hecs layer.
BARE = "bare"
# Builds as lists of cargo features, for one thread and for more. The fastest counts in each scene.
BUILDS = {"rapier": ([[], ["simd8"]], [["parallel"], ["simd8", "parallel"]])}
# Shapes that a peer lacks. It gets hulls in their place, and is judged on those.
LACKING = {"box3d": {"cylinder", "cone"}, "jolt": {"cone"}}
NATIVE = {"RUSTFLAGS": "-C target-cpu=native", "CFLAGS": "-O3 -march=native", "CXXFLAGS": "-O3 -march=native"}
CHECK_FAILED = 1


def output_of(command: list[str], stdin: int | None = None) -> str:
    """Standard output, also of a run whose health is out of bounds."""
    done = subprocess.run(command, stdin=stdin, capture_output=True, text=True, check=False)
    if done.returncode not in (0, CHECK_FAILED) or not done.stdout:
        raise SystemExit(f"{' '.join(command)} failed: {done.stderr.strip()}")
    return done.stdout


def write_atomically(path: Path, text: str) -> Path:
    draft = path.with_name(path.name + ".part")
    draft.write_text(text, encoding="utf-8")
    return draft.replace(path)


def expand(name: str, source: str | Json, sinew: Path, steps: int | None = None) -> Path:
    """Writes a scene with its generators run, which is all that any engine reads."""
    WORK.mkdir(exist_ok=True)
    if not isinstance(source, str):
        source = str(write_atomically(WORK / f"{name}.compact.json", json.dumps(source)))
    command = [str(sinew), "scenes", source, "--expand", *(["--steps", str(steps)] if steps else [])]
    return write_atomically(WORK / f"{name}.json", output_of(command))


@dataclass(frozen=True)
class Program:
    """One build of one engine."""

    engine: str
    build: str
    command: tuple[str, ...]

    def adapt(self, scene: Path) -> Path:
        """The scene in shapes that this engine has."""
        if self.engine not in LACKING:
            return scene
        adapted = with_hulls_for(LACKING[self.engine], json.loads(scene.read_text(encoding="utf-8")))
        return write_atomically(scene.with_suffix(f".{self.engine}.json"), json.dumps(adapted))

    def time(self, scene: Path, threads: int, *flags: str) -> Json:
        """The report, which has only the key `refused` if the engine cannot run the scene as written."""
        output = output_of([*self.command, str(scene), "--threads", str(threads), *flags])
        # Box3D prints complaints of its own around the report.
        report: Json = json.JSONDecoder().raw_decode(output, output.index("{"))[0]
        return report

    def health(self, scene: Path, threads: int, sinew: Path) -> Json:
        """Every engine's motion is judged by the same code."""
        if self.engine in OURS:
            return dict(self.time(scene, threads, "--check")["health"])
        run = [*self.command, str(scene), "--threads", str(threads), "--trace"]
        with subprocess.Popen(run, stdout=subprocess.PIPE) as peer:
            assert peer.stdout
            return dict(json.loads(output_of([str(sinew), "health", str(scene), "-", "--json"], peer.stdout.fileno())))


def build_sinew() -> Path:
    """A plain release build, with no compiler flags."""
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    return Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release/sinew"


def programs_of(engine: str, threads: int, sinew: Path, rebuild: bool) -> list[Program]:
    """Peers are built for this very processor."""
    if engine in OURS:
        return [Program(engine, OURS[engine], (str(sinew), "run", "--json", "--simd", OURS[engine]))]
    WORK.mkdir(exist_ok=True)
    programs = []
    for features in BUILDS[engine][threads > 1] if engine in BUILDS else [[]]:
        path = WORK / "-".join([engine, *features])
        if rebuild or not path.exists():
            target = BENCHES / engine / "target"
            flags = {"CARGO_TARGET_DIR": str(target)} | (NATIVE if engine in PEERS else {})
            command = ["cargo", "build", "--release", "--quiet", "--features", ",".join(features)]
            subprocess.run(command, cwd=BENCHES / engine, env=os.environ | flags, check=True)
            shutil.copy(target / f"release/sinew-bench-{engine}", path)
        programs.append(Program(engine, "+".join(features) or "default", (str(path),)))
    return programs
