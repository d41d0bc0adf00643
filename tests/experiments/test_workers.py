import os
import signal
import socket
import subprocess
from contextlib import ExitStack

import psutil
import pytest
from sweep_helpers import GRID, assert_same, invoke, journal_lines, started, wait_for

import ecosim
from ecosim import EcosimError
from ecosim.experiments import parallel_map, sweep

LONGER = GRID | {"replicates": 12, "steps": 2000}
SCRIPT = f"""
import os, ecosim, psutil
print("the script runs once")

def kill_the_workers(done, total):
    for child in psutil.Process().children() * (done == 3):
        if "resource_tracker" not in " ".join(child.cmdline()):
            child.kill()

ecosim.experiments.sweep(**{LONGER}, workers=2, out="out", progress=kill_the_workers)
def square(x): return x * x
print(ecosim.experiments.parallel_map(square, range(5), workers=2))
"""


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return sweep(**LONGER, workers=1, out=tmp_path_factory.mktemp("alone"))


def test_a_script_needs_no_main_guard_and_outlives_its_workers(alone, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    with started("script.py", cwd=tmp_path, stdout=subprocess.PIPE) as script:
        assert script.communicate()[0] == "the script runs once\n[0, 1, 4, 9, 16]\n"
    assert_same(ecosim.load(tmp_path / "out"), alone)


def test_a_call_that_kills_every_worker_gets_a_message():
    with pytest.raises(EcosimError, match="killed each worker"):
        parallel_map(os._exit, [1], workers=2)


def test_ctrl_c_stops_long_runs_quietly(tmp_path):
    flags = ["--vary", "steps=1,1000000000", "--workers", 2, "--out", tmp_path]
    options = {"stderr": subprocess.PIPE, "start_new_session": True}
    with started("-m", "ecosim", "sweep", *flags, **options) as run:
        wait_for(lambda: journal_lines(tmp_path))
        os.killpg(run.pid, signal.SIGINT)
        message = run.communicate(timeout=60)[1]
    assert run.returncode == 130
    assert "Traceback" not in message and "To go on: ecosim sweep" in message
    assert ecosim.load(tmp_path).runs["steps"].tolist() == [1]


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def test_an_unreachable_scheduler_gets_a_clear_error(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = invoke("sweep", "--scheduler", address, "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert f"cannot reach a Dask scheduler at {address}" in result.output
    assert not (tmp_path / "out").exists()


@pytest.fixture
def cluster(tmp_path_factory):
    """The address of a real scheduler, its process and those of two workers."""
    home, port = tmp_path_factory.mktemp("cluster"), _free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    options = {"cwd": home, "stderr": subprocess.DEVNULL}
    worker = ["worker", address, "--nthreads", 1, "--no-nanny", "--local-directory", home]
    commands = [["scheduler", "--port", port, "--scheduler-file", "up.json"], worker, worker]
    with ExitStack() as stack:
        processes = [
            stack.enter_context(started("-m", "dask", *words, *local, **options))
            for words in commands
        ]
        wait_for((home / "up.json").exists)
        yield address, *processes


def test_dask_gives_the_same_results_whatever_is_killed(cluster, alone, tmp_path):
    from distributed import Client

    address, scheduler, first, _ = cluster
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        assert parallel_map(lambda x: -x, range(4), scheduler=client) == [0, -1, -2, -3]

    minds = tmp_path / "minds.npz"
    alone.replay(0).minds().save(minds)
    entries = GRID | {"set": {"species.grazer.minds": minds}}
    here = sweep(**entries, workers=1, out=tmp_path / "here")

    def hide_minds(*_):  # the workers cannot see this machine's files
        minds.unlink(missing_ok=True)

    there = sweep(**entries, scheduler=address, out=tmp_path / "there", progress=hide_minds)
    assert_same(there, here)

    def killing(process):
        return lambda done, _: done == 2 and psutil.Process(process.pid).kill()

    wounded = sweep(**LONGER, scheduler=address, out=tmp_path / "a", progress=killing(first))
    assert first.wait(10) == -signal.SIGKILL
    assert_same(wounded, alone)

    with pytest.raises(EcosimError, match="lost the Dask scheduler"):
        sweep(**LONGER, scheduler=address, out=tmp_path / "b", progress=killing(scheduler))
    assert_same(sweep(tmp_path / "b", workers=1), alone)
