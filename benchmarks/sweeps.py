"""Times sweeps against the bare engine and the plain Mesa baseline. Run it on an idle machine."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import ecosim
from ecosim.engine import Simulation
from ecosim.experiments import sweep
from ecosim.experiments.workers import usable_cores

MB = 2**20
LOAD = (
    "import sys, time; start = time.perf_counter(); from ecosim import load; "
    "imported = time.perf_counter(); rows = len(load(sys.argv[1]).runs); "
    "print(rows, imported - start, time.perf_counter() - imported)"
)


def family() -> list[psutil.Process]:
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def long_runs(folder: Path, runs: int, series: str) -> float:
    """Returns the seconds that a run takes. The clock starts once every worker is busy."""
    cores, marks = usable_cores(), []
    warm_up = 4 * cores

    def mark(done: int, total: int) -> None:
        if done in (warm_up, total):
            cpu = sum(sum(process.cpu_times()[:2]) for process in family())
            marks.append((time.perf_counter(), cpu))

    start = time.perf_counter()
    result = sweep(replicates=warm_up + runs, seed=1, series=series, out=folder, progress=mark)
    wall, cpu = (end - begin for begin, end in zip(*marks, strict=True))
    bare = bare_engine(result.design.seeds()[warm_up:])
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    print(
        f"{runs} runs of meadow, series = {series}, {cores} cores: {wall:.2f} s, "
        f"after {marks[0][0] - start:.1f} s for start-up and {warm_up} runs\n"
        f"  against the bare engine's {bare:.2f} s: {wall * cores / bare:.2f}x by the clock, "
        f"{cpu / bare:.2f}x in CPU time; {size / len(result.design) / 1024:.0f} KB a run"
    )
    return wall / runs


def bare_engine(seeds: range) -> float:
    """The CPU time of the same runs with nothing summarised or stored."""
    scenario = ecosim.Scenario.load("meadow")
    Simulation(scenario, 0).run(100)
    start = time.process_time()
    for seed in seeds:
        Simulation(scenario, seed).run(scenario.steps)
    return time.process_time() - start


def against_baseline(script: Path, seconds_per_run: float) -> None:
    """One run of the baseline on each core at once."""
    commands = [[sys.executable, script, "--seed", str(k)] for k in range(usable_cores())]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    seconds = [json.loads(process.communicate()[0])["seconds"] for process in processes]
    each = sum(seconds) / len(seconds) / usable_cores()
    print(f"baseline: {each:.2f} s a run, so the sweep is {each / seconds_per_run:.0f}x faster")


def short_runs(folder: Path, runs: int) -> None:
    memory = []

    def mark(done: int, _: int) -> None:
        if done in (runs // 10, runs // 2, runs):
            memory.append(f"{sum(x.memory_info().rss for x in family()) / MB:.0f} MB at {done:,}")

    start, vary = time.perf_counter(), {"food.grass.rate": range(1, 11)}
    sweep(vary=vary, replicates=runs // 10, steps=100, seed=1, out=folder, progress=mark)
    print(f"{runs:,} runs of 100 steps: {time.perf_counter() - start:.1f} s; {', '.join(memory)}")
    rows, imports, load = subprocess.check_output([sys.executable, "-c", LOAD, folder]).split()
    print(
        f"  {int(rows):,} rows load in {float(load):.2f} s, and imports in {float(imports):.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--short-runs", type=int, default=10_000)
    parser.add_argument("--baseline", type=Path, default=Path(__file__).with_name("plain_mesa.py"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        seconds_per_run = long_runs(Path(temporary, "basic"), options.runs, "basic")
        against_baseline(options.baseline, seconds_per_run)
        long_runs(Path(temporary, "all"), options.runs // 4, "all")
        short_runs(Path(temporary, "short"), options.short_runs)


if __name__ == "__main__":
    main()
