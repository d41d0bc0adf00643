"""What the studies share. A study is a folder with a script, figures and a page of findings.

Its script puts this folder on `sys.path`, and writes README.md from README.template.md, so that
every number on the page comes from the runs.
"""

from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from ecosim import experiments
from ecosim.series.verdict import brief_interval

RUNS = Path(__file__).parents[1] / "runs" / "studies"  # not under version control
_DPI = 110


class Study:
    def __init__(self, script: str) -> None:
        """`script` is the study's own `__file__`."""
        self.folder = Path(script).resolve().parent

    def sweep(self, file: str = "experiment.toml", **entries: Any) -> experiments.Sweep:
        """Run one of the study's experiment files, or load it if it has been run."""
        path = self.folder / file
        return experiments.sweep(path, out=RUNS / self.folder.name / path.stem, **entries)

    def save(self, figure: Figure, name: str) -> None:
        figure.savefig(self.folder / name, dpi=_DPI, metadata={"Software": None})

    def publish(self, **values: Any) -> None:
        """Fill in the Jinja template. It has the filters `table` and `interval`."""
        environment = jinja2.Environment(
            undefined=jinja2.StrictUndefined, keep_trailing_newline=True, trim_blocks=True
        )
        environment.filters |= {"table": markdown_table, "interval": interval}
        template = (self.folder / "README.template.md").read_text(encoding="utf-8")
        page = environment.from_string(template).render(values)
        (self.folder / "README.md").write_text(page, encoding="utf-8")


def markdown_table(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def interval(figures: tuple[float, float, float]) -> str:
    """An estimate with its low and high bounds, such as 45.3 (45.1 to 45.5)."""
    return brief_interval(*figures)
