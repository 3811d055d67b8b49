import json
import subprocess
import sys
import time

import pytest
from distributed import Client

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """A scheduler and its workers, each a process, started as the documentation says."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.file = folder / "scheduler.json"

    def start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", str(self.file)]
        with open(self.folder / f"{len(self.processes)}.log", "w") as log:
            self.processes.append(subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log))

    def add_worker(self):
        self.start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(self.folder))

    @property
    def address(self):
        deadline = time.monotonic() + 60
        while not (self.file.exists() and self.file.read_text().endswith("}")):
            assert time.monotonic() < deadline, (self.folder / "0.log").read_text()
            time.sleep(0.05)
        return json.loads(self.file.read_text())["address"]


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.start("scheduler", "--port", "0")
        cluster.add_worker()
        cluster.add_worker()
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


@pytest.fixture
def client(cluster):
    with Client(cluster.address, timeout=60) as client:
        client.wait_for_workers(2, timeout=60)
        yield client
