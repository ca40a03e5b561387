"""One answer, wherever the simulations run and whatever is killed on the way."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil
import pytest

import eventlab
from eventlab.generating import find
from eventlab.simulations import cluster
from eventlab.simulations.durations import Durations
from eventlab.simulations.simulation import Simulation

BUDGET = 100


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("fit") / "log.parquet"
    eventlab.write(eventlab.generate("urn", rho=3, nu=7, strategy="ssw", events=4000), path)
    return path


@pytest.fixture(scope="module")
def answer(log):
    with ThreadPoolExecutor(1) as executor:
        return eventlab.fit(log, budget=BUDGET, executor=executor).to_json()


@contextmanager
def started(*arguments, **options):
    command = [sys.executable, "-m", *map(str, arguments)]
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
    with psutil.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def stored(path):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM simulations").fetchone()[0]
    return 0


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def killing(victim, store):
    """Kill `victim()` once the fit inside the block has stored a few simulations."""

    def kill():
        wait_until(lambda: stored(store) >= 20)
        victim().kill()
        return stored(store)

    with ThreadPoolExecutor(1) as watcher:
        killed = watcher.submit(kill)
        yield
        assert killed.result() < BUDGET


def own_workers():
    children = (each for each in psutil.Process().children() if not gone(each))
    return [each for each in children if "LokyProcess" in " ".join(each.cmdline())]


@pytest.mark.parametrize("threads", [1, 2])
def test_local_workers(log, answer, cli, threads):
    assert cli("fit", log, "--budget", BUDGET, "--threads", threads, "--json", "-")[1] == answer
    assert not own_workers()


def test_runs_like_the_slow_ones_go_first():
    def run(rho, strategy):
        return Simulation(None, find("urn"), {"rho": rho, "strategy": strategy}, 0)

    durations = Durations()
    # The first run also loaded code.
    for seconds, *parameters in [(9, 1, "fs"), (1, 1, "fs"), (5, 2, "fsw"), (2, 3, "ws")]:
        durations.record(run(*parameters), seconds)
    batch = durations.longest_first(run(4, strategy) for strategy in ("fs", "fsw", "ws"))
    assert [each.parameters["strategy"] for each in batch] == ["fsw", "ws", "fs"]


def test_a_local_worker_is_killed(log, answer, tmp_path):
    with killing(lambda: own_workers()[0], store := tmp_path / "store"):
        assert eventlab.fit(log, budget=BUDGET, store=store, threads=1).to_json() == answer


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_fit_leaves_no_worker_and_resumes(log, answer, tmp_path, how):
    store = tmp_path / "store"
    command = ["eventlab", "fit", log, "--budget", BUDGET, "--store", store, "--threads", 2]
    with started(*command, stderr=subprocess.PIPE) as process:
        wait_until(lambda: stored(store) >= 20)
        children = process.children(recursive=True)
        # A terminal sends Ctrl-C to the workers too.
        os.killpg(process.pid, how) if how == signal.SIGINT else process.kill()
        wait_until(lambda: all(map(gone, [process, *children])))
        if how == signal.SIGINT:
            errors = process.stderr.read()
            assert process.wait() == 130
            assert b"Traceback" not in errors
            assert b"Warning" not in errors

    class Counting(ThreadPoolExecutor):
        submitted = 0

        def submit(self, *job):
            self.submitted += 1
            return super().submit(*job)

    with closing(sqlite3.connect(store)) as database:  # Undoes a write that was cut short.
        (kept,) = database.execute("SELECT count(*) FROM simulations").fetchone()
    with Counting(1) as executor:
        assert eventlab.fit(log, budget=BUDGET, store=store, executor=executor).to_json() == answer
    assert 20 <= kept == BUDGET - executor.submitted < BUDGET


def test_dask_with_and_without_a_killed_worker(log, answer, cli, tmp_path):
    distributed = pytest.importorskip("distributed")
    card, store = tmp_path / "scheduler.json", tmp_path / "store"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def address():
        with suppress(OSError, ValueError):
            return json.loads(card.read_text())["address"]

    with ExitStack() as stack:
        scheduler = ["dask", "scheduler", "--port", 0, "--scheduler-file", card, *loopback]
        boss = stack.enter_context(started(*scheduler))
        wait_until(address)
        worker = ["dask", "worker", address(), "--no-nanny", "--nthreads", 1, *loopback]
        pair = [stack.enter_context(started(*worker, "--local-directory", tmp_path)) for _ in "ab"]
        with distributed.Client(address(), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        command = ["fit", log, "--budget", BUDGET, "--scheduler", address(), "--json", "-"]
        assert cli(*command)[1] == answer
        with killing(lambda: pair[0], store):
            assert cli(*command, "--store", store)[1] == answer
        # A real process, since Dask's own threads write to standard error.
        command = ["eventlab", *command, "--store", (other := tmp_path / "other")]
        with started(*command, stderr=subprocess.PIPE, text=True) as process:
            wait_until(lambda: stored(other) >= 5)
            boss.kill()
            errors = process.communicate(timeout=100)[1]
        assert (process.returncode, "Traceback" in errors) == (1, False), errors
        assert "Lost the Dask scheduler" in errors.splitlines()[-1]


@pytest.mark.parametrize("hangs_up", [False, True])
def test_a_scheduler_that_is_not_there(log, monkeypatch, cli, caplog, hangs_up):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)

    def hang_up():
        with suppress(OSError):
            while True:
                port.accept()[0].close()

    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if hangs_up:
            port.listen()
            threading.Thread(target=hang_up, daemon=True).start()
        status, _, errors = cli("fit", log, "--scheduler", f"127.0.0.1:{port.getsockname()[1]}")
    assert (status, "Traceback" in errors, caplog.records) == (1, False, [])
    assert "Cannot reach a Dask scheduler" in errors


SCRIPT = """
import os
import eventlab

@eventlab.generator
def star(rng, *, leaves: int = 5):
    print("chatter")
    if leaves == 3:
        os._exit(1)
    while True:
        yield 0, 1 + rng.integers(leaves)

@eventlab.observable(estimates={"nodes": "nodes"})
def size(network):
    return eventlab.Measurement({"nodes": eventlab.Estimate(network.log.nodes)})

result = eventlab.sweep(star, {"leaves": [2, 3, 4]}, events=200, replicas=1, only=size, threads=1)
print(result.to_json())
"""


def test_a_plain_script_whose_model_prints_and_crashes(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    printed = subprocess.run([sys.executable, script], capture_output=True, check=True).stdout
    rows = json.loads(printed)["rows"]
    assert [each["value"] for each in rows] == [3, None, 5]
    assert "killed its worker" in rows[1]["reason"]
