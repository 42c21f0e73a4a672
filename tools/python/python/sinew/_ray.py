"""A sweep's runs as Ray tasks. Ray schedules them, and retries those whose worker is lost."""

import itertools
import os
import site
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sinew import _native
from sinew._values import need

LOOPBACK = "127.0.0.1"
STAY_ON_LOOPBACK = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
# Ray's own advice is to bound the tasks that wait.
MAX_WAITING = 2000
RETRIES = 5


@contextmanager
def guarded() -> Iterator[None]:
    """An environment in which a Ray that starts here stays on loopback, and reports to nobody."""
    if "ray" in sys.modules and os.environ.get(STAY_ON_LOOPBACK) != "0":
        raise _native.SinewError(f"set {STAY_ON_LOOPBACK}=0 before importing Ray, or call ray.init() yourself")
    # Ray reads this once, on import, so it stays set.
    os.environ[STAY_ON_LOOPBACK] = "0"
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as scratch:
        # Without this file the head asks cloud metadata services where it runs.
        Path(scratch, "ray_bootstrap_config.yaml").write_text("{}")
        guards = {
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",
            "RAY_TMPDIR": scratch,
            "PYTHONUSERBASE": site.getuserbase(),
            "HOME": scratch,
        }
        before = {name: os.environ[name] for name in guards if name in os.environ}
        os.environ.update(guards)
        try:
            yield
        finally:
            for name in guards:
                os.environ.pop(name, None)
            os.environ.update(before)


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Ray, joined to a cluster. A local one is started for the purpose, and stopped afterwards."""
    with ExitStack() as stack:
        if "ray" in sys.modules and sys.modules["ray"].is_initialized():
            yield sys.modules["ray"]
            return
        options = {}
        if address == "local":
            stack.enter_context(guarded())
            cluster = need("ray.cluster_utils", "ray").Cluster()
            stack.callback(cluster.shutdown)
            cluster.add_node(node_ip_address=LOOPBACK, include_dashboard=False, num_cpus=_native.usable_cpus())
            address, options = cluster.address, {"_node_ip_address": LOOPBACK}
        ray = need("ray", "ray")
        stack.callback(ray.shutdown)
        try:
            ray.init(address=address, logging_level="warning", **options)
        except (ConnectionError, ValueError) as error:
            raise _native.SinewError(f"cannot join Ray at {address}: {error}") from error
        yield ray


def run_on_worker(trial: str, files: dict[str, bytes], scene: str | None) -> str:
    """Unpacks the scene's files, and gives the trial's row."""
    with tempfile.TemporaryDirectory() as root:
        for place, content in files.items():
            copy = Path(root, place)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
        return _native.run_trial(trial, root, scene)


def run(ledger: _native.Ledger, address: str, progress: Callable[[], object]) -> None:
    """Makes a ledger's missing runs on a cluster. Only this process writes the file."""
    paths, scene = ledger.files()
    with connected(address) as ray:
        files = ray.put({Path(place).as_posix(): Path(path).read_bytes() for place, path in paths.items()})
        task = ray.remote(max_retries=RETRIES)(run_on_worker)
        unsent = (task.remote(trial, files, scene and Path(scene).as_posix()) for trial in ledger.pending())
        waiting: list[object] = []
        errors = []
        while waiting := waiting + list(itertools.islice(unsent, MAX_WAITING - len(waiting))):
            (finished,), waiting = ray.wait(waiting)
            try:
                ledger.add(ray.get(finished))
            except ray.exceptions.RayError as error:
                errors.append(error)
            progress()
        if errors:
            raise _native.SinewError(f"Ray gave up on {len(errors)} runs, which a rerun will try again: {errors[0]}")
