"""Threads, fork, joblib and a read-only install."""

import math
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import nearkin as nk

ROWS = np.random.default_rng(0).integers(0, 30, (20_000, 3)).astype(float)


def test_many_threads_share_an_index_while_it_builds_its_tree():
    expected = nk.nearest(ROWS, ROWS, n_jobs=1)
    index = nk.Index(ROWS, n_jobs=2)
    with ThreadPoolExecutor(16) as pool:
        found = list(pool.map(index.nearest, np.array_split(ROWS, 64)))
    assert_array_equal(np.concatenate(found, axis=1), expected)


def test_many_threads_compile_and_run_different_measures():
    def work(case):
        power, scale = 2 + case % 6, 1.5 + case
        mine = nk.Measure("mine", term=lambda x, y: scale * math.prod([x + y] * power))
        return nk.pairwise_distances(rows, metric=mine), scale * ((rows[:, None] + rows) ** power).sum(axis=2)

    rows = ROWS[:200]
    with ThreadPoolExecutor(12) as pool:
        for found, expected in pool.map(work, range(48)):
            assert_array_equal(found, expected)


def test_a_fork_in_the_middle_of_other_threads_work(python):
    code = """
        import itertools, os, signal, threading
        import numpy as np, nearkin as nk

        rows, table = np.random.default_rng(0).random((3000, 4)), nk.load_penguins()
        index = nk.Index(rows, n_jobs=2)
        calls = [index.nearest, lambda: nk.nearest(table), lambda: nk.pdist(rows, n_jobs=2)]
        expected = [call() for call in calls]

        def keep_busy():
            for length in itertools.count(2):  # each is a new kernel
                nk.pdist(rows, nk.Measure("long", term=lambda x, y: sum([x * y] * length)), n_jobs=2)
                index.nearest()
                if done.is_set():
                    return

        done = threading.Event()
        (busy := threading.Thread(target=keep_busy)).start()
        for child in range(6):
            if not os.fork():
                signal.alarm(30)
                is_same = all(np.array_equal(call(), answer) for call, answer in zip(calls, expected))
                new = nk.distance([1, 2], [0, 0], "canberra")
                os._exit(0 if is_same and new == 2 else 1)
            print(os.wait()[1])
        done.set()
        busy.join()
    """
    assert python(code).split() == ["0"] * 6


# A thread stops at each function of nearkin that it enters, and a child forked there makes the same call.
FORK_AT_EVERY_STEP = """
    import os, queue, signal, sys, threading
    import numpy as np, nearkin as nk

    rows = np.random.default_rng(0).random((1100, 2))
    if "sparse" in sys.argv[1]:
        from scipy.sparse import csr_array as sparse
    make, call = eval(f"lambda: {sys.argv[1]}"), eval(f"lambda made: {sys.argv[2]}")
    expected, shared, seen, stops = call(make()), make(), set(), queue.SimpleQueue()

    def stop(frame, event, _):
        if event == "call" and frame.f_code not in seen and frame.f_globals["__name__"].startswith("nearkin"):
            seen.add(frame.f_code)
            stops.put((frame.f_code.co_qualname, forked := threading.Event()))
            forked.wait(0.2)  # the fork may be waiting for this thread

    def work():
        sys.setprofile(stop)
        call(shared)
        stops.put(None)

    threading.Thread(target=work, daemon=True).start()
    for name, forked in iter(stops.get, None):
        if not os.fork():
            signal.alarm(10)
            os._exit(0 if call(shared) == expected else 1)
        assert not os.wait()[1], name
        forked.set()
    print(len(seen))
"""


@pytest.mark.parametrize(
    ("shared", "call"),
    [
        ("{'zip': [10115, 80331, 10115]}", "len(nk.Index(made))"),
        ("nk.Index(sparse(rows), 'cityblock')", "made.nearest(sparse(rows[:1])).indices.tolist()"),
        ("nk.Index(rows)", "made.save(f'{os.getpid()}.nearkin')"),
    ],
    ids=["cached properties", "sparse records", "building a tree"],
)
def test_a_fork_at_any_step_of_another_threads_call(python, tmp_path, shared, call):
    assert int(python(FORK_AT_EVERY_STEP, shared, call, cwd=tmp_path)) > 20


FORK_IN_A_PAUSE = """
    import os, signal, sys, threading, time
    import nearkin as nk

    def pause():
        if not paused.is_set():
            paused.set()
            time.sleep(0.3)
            logging.getLogger("this takes a lock that logging holds across a fork")

    def call():
        return nk.distance([0, 1, 0, 1], [5, 7, 5, 7], sys.argv[2])

    import logging

    paused = threading.Event()
    exec(sys.argv[1])
    threading.Thread(target=call).start()
    assert paused.wait(60)
    if not os.fork():
        signal.alarm(20)
        print(call(), flush=True)
        os._exit(0)
    os.wait()
"""


def test_a_fork_while_another_threads_first_call_imports(python):
    pausing = "sys.addaudithook(lambda event, facts: event == 'import' and facts[0] == 'numpy' and pause())"
    assert python(FORK_IN_A_PAUSE, pausing, "chebyshev").split() == ["6.0"]


def test_a_fork_while_another_thread_is_in_numba(python):
    pausing = (
        "from numba.core.caching import Cache; load = Cache.load_overload;"
        "Cache.load_overload = lambda *arguments: pause() or load(*arguments)"
    )
    assert python(FORK_IN_A_PAUSE, pausing, "mutual_information").split() == ["0.0"]


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two cores")
def test_a_dask_cluster_limits_its_workers_threads_and_not_the_callers(python):
    code = """
        import threading
        import numpy as np
        from distributed import Client

        def uses_threads():
            import nearkin as nk

            nk.pdist(np.random.default_rng(0).random((2000, 50)), "cityblock", n_jobs=-1)
            return any(thread.name == "nearkin" for thread in threading.enumerate())

        with Client(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
            print(client.submit(uses_threads).result(), uses_threads())
    """
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    assert python(code, env=environment).split() == ["False", "True"]


def test_a_limit_that_the_script_set_outlasts_a_dask_cluster(python):
    code = """
        import os, sys

        os.environ["OMP_NUM_THREADS"] = "1"
        import nearkin

        sys.modules["distributed"], os.environ["MALLOC_TRIM_THRESHOLD_"] = sys, "65536"  # a cluster's traces
        from nearkin.base.threads import thread_count

        print(thread_count())
    """
    assert python(code).split() == ["1"]


def test_joblib_workers_take_an_index_and_a_users_measure(python):
    code = """
        import numpy as np, nearkin as nk
        from joblib import Parallel, delayed
        from nearkin.base.threads import thread_count

        rows = np.random.default_rng(0).random((40_000, 4))  # large enough to arrive as a memory map
        index = nk.Index(rows, nk.Measure("mine", term=lambda x, y: np.log1p(abs(x - y))))
        expected = index.nearest(rows[:40])
        with Parallel(2) as parallel:
            found = parallel(delayed(index.nearest)(part) for part in np.split(rows[:40], 4))
            threads = parallel(delayed(thread_count)() for _ in range(2))
        print(np.array_equal(np.concatenate(found, axis=1), expected), sum(threads) <= max(2, thread_count()))
    """
    assert python(code).split() == ["True", "True"]


def test_a_read_only_install_with_no_writable_home(python, tmp_path):
    launcher = []
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root can write anywhere, and setpriv is not there to take that away")
        launcher = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    place = tmp_path / "place"
    shutil.copytree(Path(nk.__file__).parent, place / "nearkin", ignore=shutil.ignore_patterns("__pycache__"))
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    environment |= {"HOME": str(place), "PYTHONPATH": str(place)}
    code = """
        import contextlib, io, os, nearkin as nk
        from nearkin.cli import main

        assert nk.__file__.startswith(os.environ["HOME"])
        for folder in (os.environ["HOME"], os.path.dirname(nk.__file__)):
            with contextlib.suppress(PermissionError):
                os.mkdir(f"{folder}/probe")
                raise SystemExit(f"{folder} is writable")
        with contextlib.redirect_stdout(io.StringIO()) as demo, contextlib.suppress(SystemExit):
            main(["demo"])
        print("Adelie" in demo.getvalue(), nk.distance([0, 0], [3, 4]))
        print(*nk.cluster([[0], [1], [9], [10]], 2, method="single").labels)  # compiled by Numba
    """
    paths = [place, *place.rglob("*")]
    try:
        for path in paths:
            path.chmod(0o555)
        printed = python(code, launcher=launcher, cwd=place, env=environment)
    finally:
        for path in paths:
            path.chmod(0o755)
    assert printed.split() == ["True", "5.0", "0", "0", "1", "1"]
