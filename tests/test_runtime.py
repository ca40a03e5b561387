import errno
import os
import re
import subprocess
import sys
import threading
import time
import weakref
from pathlib import Path

import numpy as np
import pytest
from helpers import random_log

import eventlab
from eventlab import EventlabError
from eventlab.runtime import late_scipy, memory
from eventlab.runtime.background import meanwhile
from eventlab.runtime.files import whole_file
from eventlab.runtime.kernels import kernel, lean_kernel
from eventlab.runtime.threads import parallel_map, shared_property, using_threads


def test_nested_jobs_keep_to_the_limit_and_share_one_result():
    running, seen, computed = set(), [], []

    def leaf(item):
        running.add(threading.get_ident())
        seen.append(len(running))
        time.sleep(0.002)
        running.discard(threading.get_ident())
        return item

    class Owner:
        @shared_property
        def total(self):
            computed.append(1)
            return sum(parallel_map(leaf, range(10)))

    owner = Owner()
    with using_threads(2):
        found = parallel_map(
            lambda item: owner.total + sum(parallel_map(leaf, [item] * 3)), range(9)
        )
    assert found == [45 + 3 * item for item in range(9)]
    assert max(seen) <= 2
    assert computed == [1]


def test_a_jobs_error_reaches_the_caller():
    with using_threads(2), pytest.raises(ZeroDivisionError):
        parallel_map(lambda item: 1 / item, [1, 0, 2])


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    def fail_half_way():
        with whole_file(tmp_path / "result") as partial:
            partial.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "result").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        fail_half_way()
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("result", "old")]


def test_arrays_on_disk_give_the_same_result(monkeypatch):
    expected = eventlab.measure(random_log(0, 2000, 300, groups=True), "signature,attachment")
    monkeypatch.setattr(memory, "LARGEST_IN_MEMORY", 0)
    log = random_log(0, 2000, 300, groups=True)
    assert not log.source.flags.owndata
    assert eventlab.measure(log, "signature,attachment").to_json() == expected.to_json()


def test_a_full_disk_is_named(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "posix_fallocate", full, raising=False)
    with pytest.raises(EventlabError, match=r"No space.*TMPDIR"):
        memory.event_array(1 << 30, np.int32)


def test_work_that_cannot_fit_is_refused():
    with pytest.raises(EventlabError, match=r"1,000,000\.0 GB.*Take less"):
        memory.require_memory(1e15, "This", "Take less.")


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_wakes_a_wait_for_jobs_even_with_polars_loaded():
    code = """
import os, threading, polars
from eventlab.runtime.threads import parallel_map, using_threads

def never_ends(item):
    if item:
        threading.Timer(0.3, os.kill, (os.getpid(), 2)).start()
    threading.Event().wait()

try:
    with using_threads(2):
        parallel_map(never_ends, range(2))
except KeyboardInterrupt:
    os._exit(130)
"""
    done = subprocess.run([sys.executable, "-c", code], timeout=60, check=False)
    assert done.returncode == 130


def test_a_lean_kernel_counts_no_references():
    def allocates(length):
        return np.zeros(length).sum()

    assert kernel(allocates)(3) == 0
    # Only without numba's runtime, which does the counting, is there no way to allocate.
    with pytest.raises(Exception, match="NRT required but not enabled"):
        lean_kernel(lambda length: np.zeros(length).sum())(3)


def test_a_network_is_freed_without_the_cycle_collector():
    network = eventlab.Network(eventlab.EventLog.from_codes([0, 1], [1, 2]))
    assert network.derive(lambda each: each.events) == 2
    watcher = weakref.ref(network)
    del network
    assert watcher() is None


def test_warming_up_without_scipy_leaves_it_usable():
    program = """
import sys
from eventlab.runtime.warm_up import warm_up, warm_up_without_scipy
warm_up_without_scipy()
warm_up()
assert "numba" in sys.modules and "scipy.linalg" not in sys.modules
import numba, numpy, scipy.linalg
assert numba.njit(lambda x: x @ x)(numpy.ones(3)) == scipy.linalg.det([[3]])
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_threads_take_turns_to_import_scipy():
    program = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
from eventlab.runtime import late_scipy

threads = []

class Watch:
    def find_spec(self, name, *_):
        if name.startswith("scipy"):
            threads.append(threading.get_ident())

sys.meta_path.insert(0, Watch())
parts = ["special", "sparse", "optimize"]
found = ThreadPoolExecutor(3).map(lambda part: getattr(late_scipy, part).__name__, parts)
assert list(found) == [f"scipy.{part}" for part in parts]
assert sum(one != other for one, other in zip(threads, threads[1:])) < 3
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_nothing_else_imports_scipy():
    sources = Path(eventlab.__file__).parent.rglob("*.py")
    statement = re.compile(r"^\s*(from|import) scipy", re.MULTILINE)
    assert [path.name for path in sources if statement.search(path.read_text())] == []


def test_scipy_is_imported_before_a_plugin_runs_beside_other_observables(monkeypatch):
    steps = []

    @eventlab.observable(estimates={})
    def plugin(network):
        """Notes that it ran."""
        steps.append("plugin")
        return eventlab.Measurement({})

    monkeypatch.setattr(late_scipy, "import_now", lambda: steps.append("import"))
    log = eventlab.EventLog.from_codes([0, 1], [1, 2])
    eventlab.measure(log, ["summary", "growth"])
    eventlab.measure(log, ["summary", plugin])
    assert steps == ["import", "plugin"]


@pytest.mark.parametrize(("threads", "prepared"), [(1, []), (2, [True])])
def test_preparing_meanwhile_takes_a_second_thread_and_fails_nothing(threads, prepared):
    found = []

    def prepare():
        found.append(threading.current_thread() is not threading.main_thread())
        raise ImportError

    with using_threads(threads), meanwhile(prepare):
        pass
    assert found == prepared
