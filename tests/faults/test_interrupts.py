"""Ctrl-C stops every kind of work, and leaves the library usable."""

import json
import os

import pytest

# Each would take many seconds.
CALLS = {
    "matrix": "nk.pairwise_distances(rows(3000, 3000), metric='minkowski', p=2.5, **TWO)",
    "very wide rows": "nk.pdist(rows(100, 200_000), 'jensenshannon', **TWO)",
    "scan": "nk.nearest(rows(200_000, 30), metric='canberra', **TWO)",
    "tree": "nk.nearest(rows(1_000_000, 9), metric='cityblock', **TWO)",
    "screen": "nk.nearest(rows(200_000, 48), **TWO)",
    "radius": "nk.within(rows(200_000, 30), radius=1, metric='cityblock', **TWO)",
    "gower": "nk.nearest(rows(200_000, 20), metric='gower', **TWO)",
    "bits": "nk.nearest(nk.Bits(rng.integers(0, 256, (400_000, 128), np.uint8)), **TWO)",
    "sparse": "nk.nearest(sparse.random_array((10**5, 500), rng=rng), metric='canberra', **TWO)",
    "slow function": "nk.pdist(rows(3000, 2), lambda u, v: sum(range(10**6)), **TWO)",
}
# Processor time, unlike the clock's, does not grow when the machine is busy.
SCRIPT = """
    import json, os, signal, sys, threading, time
    import numpy as np, nearkin as nk
    from scipy import sparse

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
    rng, TWO, outcomes = np.random.default_rng(0), {"n_jobs": 2}, {}
    rows = lambda *shape: rng.random(shape)
    nk.nearest(rows(9, 2))

    def interrupt(start):
        global sent
        while (sent := time.process_time()) < start + 0.7:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    for name, call in json.loads(sys.argv[1]).items():
        threading.Thread(target=interrupt, args=[time.process_time()], daemon=True).start()
        try:
            eval(f"lambda: {call}")()
            sys.exit(f"{name} was not interrupted")
        except KeyboardInterrupt:
            stopped = time.process_time()
        time.sleep(0.05)
        outcomes[name] = {
            "seconds per thread": (stopped - sent) / 2,
            "seconds afterwards": time.process_time() - stopped,
            "next answer": nk.nearest([[0], [1], [5]], k=1).indices.ravel().tolist(),
        }
    print(json.dumps(outcomes))
"""


@pytest.fixture(scope="module")
def outcomes(python):
    return json.loads(python(SCRIPT, json.dumps(CALLS)))


@pytest.mark.parametrize("name", CALLS)
def test_ctrl_c_stops_a_call(outcomes, name):
    assert outcomes[name]["seconds per thread"] < 1
    assert outcomes[name]["seconds afterwards"] < 0.04, "a thread went on working"
    assert outcomes[name]["next answer"] == [1, 0, 1]


def test_ctrl_c_while_compiling_leaves_llvm_free_for_other_threads(python):
    script = """
        import signal, threading
        import nearkin as nk
        from llvmlite.binding import ffi

        signal.signal(signal.SIGINT, signal.default_int_handler)
        nk.cdist([[0]], [[3]], "cityblock")
        unsent = [signal.SIGINT]
        ffi.register_lock_callback(lambda: unsent and signal.raise_signal(unsent.pop()), lambda: None)
        try:
            nk.cdist([[0]], [[3]], "canberra")
        except KeyboardInterrupt:
            print("interrupted")
        other = threading.Thread(target=lambda: print(nk.cdist([[0]], [[3]], "chebyshev")), daemon=True)
        other.start()
        other.join(20)
    """
    assert python(script).split() == ["interrupted", "[[3.]]"]


def test_a_call_leaves_ctrl_c_to_polars(python):
    script = """
        import ctypes, signal

        signal.signal(signal.SIGINT, signal.default_int_handler)
        handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
        pythons = handler(signal.SIGINT)
        import polars, nearkin as nk

        polars_own = handler(signal.SIGINT)
        nk.cdist([[0, 0]], [[3, 4]])
        print(polars_own != pythons, handler(signal.SIGINT) == polars_own)
    """
    assert python(script).split() == ["True", "True"]


def test_ctrl_c_is_not_lost_while_numba_compiles(python, tmp_path):
    script = """
        import os, signal, time
        import nearkin as nk
        from numba.core.codegen import JITCodeLibrary

        def interrupt(*arguments):  # LLVM calls this, and drops whatever it raises
            if unsent:
                os.kill(os.getpid(), unsent.pop())
                time.sleep(0.1)
            return hook(*arguments)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        unsent, hook = [signal.SIGINT], JITCodeLibrary._object_compiled_hook
        JITCodeLibrary._object_compiled_hook = interrupt
        for attempt in range(2):
            try:
                print(nk.distance([0, 1, 0, 1], [5, 7, 5, 7], "mutual_information"))
            except KeyboardInterrupt:
                print("interrupted")
    """
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert python(script, env=environment).split() == ["interrupted", "0.0"]
