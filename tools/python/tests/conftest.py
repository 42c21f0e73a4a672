"""What the tests share. They run against the installed wheel."""

import json
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
DATA = ROOT.parent / "shared" / "data"
SINEW = [sys.executable, "-m", "sinew"]

# A shell starts a background job with Ctrl-C ignored, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


def report(*arguments: object) -> Any:  # noqa: ANN401
    """What the command prints with `--json`."""
    return json.loads(subprocess.check_output([*SINEW, *map(str, arguments), "--json"]))


@contextmanager
def listening(scene: Path, *flags: object) -> Iterator[tuple[subprocess.Popen[str], int]]:
    """A real-time run on a free port of loopback, which goes on until it is interrupted."""
    command = [*SINEW, "run", scene, "--steps", 100_000, "--threads", 1, "--json", "--realtime", "--listen", 0, *flags]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            assert run.stderr
            yield run, int(run.stderr.readline().rpartition(":")[2])
        finally:
            run.kill()
