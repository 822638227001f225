"""A real cluster of two worker processes on loopback."""

import os
import signal
import socket
import sys
from pathlib import Path

import dask
import dask.array as da
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

from formicary import cluster_table, compare
from formicary._cli.wording import as_flag
from formicary._core.options import option, worded_by
from formicary._experiments import nacre_paper
from formicary._tasks import workers
from formicary._tasks.workers import OnDask
from formicary.datasets import make_ring

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_killed_worker_changes_nothing(client, command, parts, small_samples, tmp_path):
    class Killer(WorkerPlugin):
        """The first worker to finish labelling a piece dies holding it, before the scheduler is told."""

        def transition(self, key, start, finish, **_):
            if finish == "memory" and start == "executing" and key[0].startswith("label-"):
                try:
                    os.mkdir(tmp_path / "killed")
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    before = set(client.run(os.getpid).values())
    client.register_plugin(Killer(), name="killer")
    on_dask = command(f"cluster parts --truth kind --out there --scheduler {client.scheduler.address}")
    client.wait_for_workers(2, timeout=60)
    client.unregister_worker_plugin("killer")
    assert len(before - set(client.run(os.getpid).values())) == 1
    assert on_dask[:2] == (0, command("cluster parts --truth kind --out here").out)
    assert {path.name: path.read_bytes() for path in Path("there").iterdir()} == {
        path.name: path.read_bytes() for path in Path("here").iterdir()
    }


def test_a_dask_array_is_clustered_on_the_current_client(client, groups):
    command_pid = os.getpid()

    def only_on_workers(rows):
        assert os.getpid() != command_pid
        return rows

    X = da.from_array(groups[:, :2].to_numpy(), chunks=(1000, 2))
    with Client(client.scheduler.address):
        result = cluster_table(X.map_blocks(only_on_workers, meta=X._meta), method="kmeans", n_clusters=3)
        assert result.labels.compute()[[0, 500, 1500]].tolist() == [2, 1, 0]


def test_a_workers_complaint_reaches_the_user(client, command, parts):
    damaged = bytearray((parts / "part-5.parquet").read_bytes())
    damaged[4:2000] = bytes(1996)
    (parts / "part-5.parquet").write_bytes(damaged)
    ended = command(f"cluster parts --scheduler {client.scheduler.address}")
    assert (ended.status, "part-5.parquet is a damaged" in ended.err) == (2, True)
    assert [path.name for path in Path().iterdir()] == ["parts"]


def test_compare_scores_the_same_on_a_cluster(client):
    arguments = {"ring": make_ring()}, ["kmeans"]
    there, here = compare(*arguments, n_runs=3, scheduler=client), compare(*arguments, n_runs=3, n_jobs=1)
    assert there.runs["ARI"].tolist() == here.runs["ARI"].tolist()


def test_the_commands_send_their_runs_to_the_workers(client, command, groups, monkeypatch):
    def process_ids(data, out, runner):
        return " ".join(runner.map(lambda item: f"{item}:{os.getpid()}", range(4), "Running"))

    monkeypatch.setattr(nacre_paper, "reproduce", process_ids)
    runs = [
        each.split(":")
        for each in command(f"reproduce nacre --scheduler {client.scheduler.address}").out.split()
    ]
    assert [item for item, _ in runs] == list("0123")
    assert {int(pid) for _, pid in runs} <= set(client.run(os.getpid).values())
    groups[::10].write_csv("groups.csv")
    ended = command(
        f"compare groups.csv --truth kind --method kmeans --runs 1 --scheduler {client.scheduler.address}"
    )
    assert (ended.status, "kmeans" in ended.out) == (0, True)


def test_workers_with_another_version_are_refused(client, parts, monkeypatch):
    monkeypatch.setattr(workers, "__version__", "99")
    with pytest.raises(ValueError, match="Install formicary 99"):
        cluster_table(parts, scheduler=client)


def test_a_path_that_the_workers_lack_is_refused(client, tmp_path):
    OnDask(client).check_access(tmp_path, writing=True)
    with pytest.raises(ValueError, match="every worker has at the same path"):
        OnDask(client).check_access(tmp_path / "unmounted")


def test_a_scheduler_that_goes_away_in_mid_run(monkeypatch):
    def run(cluster):
        with workers.connected(cluster.scheduler_address) as client:
            cluster.close()
            OnDask(client).gather([dask.delayed(abs)(-1)], "Running")

    monkeypatch.setattr(workers, "CONNECT_SECONDS", 2)
    with LocalCluster(n_workers=1, **LOOPBACK) as cluster, pytest.raises(OSError, match="was lost"):
        run(cluster)


def test_a_scheduler_with_no_workers(command, parts, monkeypatch):
    monkeypatch.setattr(workers, "FIRST_WORKER_SECONDS", 0.2)
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        ended = command(f"cluster parts --scheduler {cluster.scheduler_address}")
    assert (ended.status, "Start some with: dask worker" in ended.err) == (2, True)


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{}", "pigeon://127.0.0.1:{}", "127.0.0.1:port{}"])
def test_an_unreachable_scheduler(command, parts, monkeypatch, address):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = address.format(server.getsockname()[1])
    ended = command(f"cluster parts --scheduler {address}")
    assert (ended.status, len(ended.err.splitlines())) == (2, 1)
    assert f"Cannot reach a Dask scheduler at {address}" in ended.err


def test_only_a_scheduler_needs_the_extra(client, command, parts, monkeypatch):
    address = client.scheduler.address
    for name in ("dask", "distributed"):
        monkeypatch.setitem(sys.modules, name, None)
    ended = command(f"cluster parts --scheduler {address}")
    assert (ended.status, 'pip install ".[dask]"' in ended.err) == (2, True)
    assert command("cluster parts --method kmeans --clusters 3").status == 0


def test_a_worker_words_an_option_as_the_caller_does(client):
    from dask import delayed

    with worded_by(as_flag):
        assert OnDask(client).map(option, [delayed("min_size")], "") == ["--min-size"]
    assert OnDask(client).map(option, [delayed("min_size")], "") == ["min_size"]
