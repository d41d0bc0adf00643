"""Kills `ecosim run` and `ecosim sweep` at random moments, and checks that nothing is lost.

    python benchmarks/kills.py [--kills 100] [--seed 1]

Each job is started, sent SIGKILL and started again until it gets to its end, so kills also fall
on resumes. Its tables must then equal those of an undisturbed job exactly. Half of the sweep's
kills reach only the main process, and half reach its workers too. POSIX only.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import ecosim

RUN = "run meadow --seed 1 --steps 350000 --set record.every=7 --set record.pedigree=true"
SWEEP = (
    "sweep meadow --seed 1 --steps 30000 --vary food.grass.rate=3,5,7 --replicates 4 --workers 2"
)
MOST_KILLS_PER_JOB = 6
LATEST_KILL = 0.7  # of an undisturbed job's time; a resumed job is killed further on


@dataclass
class Job:
    name: str
    first: str
    resumes: bool
    """Whether it goes on with `ecosim resume`, or with its first command again."""
    tables: Callable[[Path], list[pd.DataFrame]]

    def start(self, out: Path) -> subprocess.Popen[bytes]:
        resume = self.resumes and (out / "manifest.json").exists()
        words = ["resume", str(out)] if resume else [*self.first.split(), "--out", str(out)]
        command = [sys.executable, "-m", "ecosim", *words]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)

    def finish(self, out: Path) -> float:
        """Run it to its end, and return the seconds that took."""
        began = time.monotonic()
        require_success(self.start(out).wait())
        return time.monotonic() - began


def run_tables(out: Path) -> list[pd.DataFrame]:
    run = ecosim.load(out)
    return [run.timeseries, run.pedigree, pd.DataFrame(run.simulation().census())]


def sweep_tables(out: Path) -> list[pd.DataFrame]:
    sweep = ecosim.load(out)
    table = sweep.runs.drop(columns="seconds", errors="ignore")
    return [table, *map(sweep.timeseries, table["run"])]


def require_success(status: int) -> None:
    if status:
        sys.exit(f"A command that was not killed exited with {status}.")


def kill(job: Job, out: Path, delay: float, whole_group: bool) -> int | None:
    """Start a job and kill it after a delay. Returns its process group, unless it ended first."""
    process = job.start(out)
    with suppress(subprocess.TimeoutExpired):
        require_success(process.wait(delay))
        return None
    (os.killpg if whole_group else os.kill)(process.pid, signal.SIGKILL)
    return process.pid if process.wait() else None


def measure(job: Job, kills: int, seed: int) -> Counter[str]:
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        seconds, expected = job.finish(Path(folder)), job.tables(Path(folder))
    tally: Counter[str] = Counter()
    while tally["kills"] < kills:
        with tempfile.TemporaryDirectory() as folder:
            out, groups = Path(folder) / "out", []
            for _ in range(min(MOST_KILLS_PER_JOB, kills - tally["kills"])):
                delay = rng.uniform(0, LATEST_KILL * seconds)
                if not (group := kill(job, out, delay, whole_group=rng.random() < 0.5)):
                    break
                groups.append(group)
                tally["kills"] += 1
                tally["before the folder"] += not (out / "manifest.json").exists()
            else:
                job.finish(out)
            tables = job.tables(out)
            same = len(tables) == len(expected) and all(map(pd.DataFrame.equals, tables, expected))
            tally["jobs"] += bool(groups)
            tally["different"] += not same
            print(f"{job.name}: {dict(tally)}", file=sys.stderr)
            for group in groups:
                with suppress(ProcessLookupError):  # any workers that outlived their parent
                    os.killpg(group, signal.SIGKILL)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    ecosim.Ecosystem().run(1)  # so that no job's time includes compiling
    jobs = Job("run", RUN, True, run_tables), Job("sweep", SWEEP, False, sweep_tables)
    with ThreadPoolExecutor() as pool:
        futures = {
            job.name: pool.submit(measure, job, (options.kills + k) // 2, options.seed + k)
            for k, job in enumerate(jobs)
        }
    tallies = {name: future.result() for name, future in futures.items()}
    print(pd.DataFrame(tallies).T.to_string())
    sys.exit(any(tally["different"] for tally in tallies.values()))


if __name__ == "__main__":
    main()
