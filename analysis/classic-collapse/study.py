"""Runs the study, and writes its figures and README.md."""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import trials
from matplotlib.figure import Figure

from ecosim import analysis
from ecosim.analysis.plots.style import style_axes
from ecosim.analysis.plots.world import world_image
from ecosim.engine.rules.constants import ACTIONS
from ecosim.experiments import parallel_map

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import Study

CLASSIC, DEFAULT, WALKERS = trials.WATCHED
SETTLED = 500  # steps before which headings are not counted
BEFORE_THE_END = (600, 300, 150, 50)
FEATURES = ["agreement", "persistence", "advance", "near_wall", "grazer.food_seeking"]
FEATURES += ["share_blocked", "share_reverse", "food"]
# The first arm of each pair should survive more often than the second.
PAIRS = {
    "removed": ("apart 100", CLASSIC),
    "unshared": ("apart 100", "together 100"),
    "brief": ("together 50", "together 400"),
    "learners": ("learners, own", "learners, shared"),
    "walkers": ("walkers, own", "walkers, shared"),
    "frozen": ("frozen, level", "frozen"),
}
PANELS = {
    "Removing the shared heading\n(classic rule)": {
        CLASSIC: "untouched",
        "apart 100": "each turned on its own",
        "together 100": "all turned together (sham)",
    },
    "Planting it\n(default rule)": {"learners, shared": "shared", "learners, own": "sham"},
    "Planting it\n(random walkers)": {"walkers, shared": "shared", "walkers, own": "sham"},
}


def last_steps_figure(runs: pd.DataFrame) -> Figure:
    """The end of the first three classic runs that died out, replayed."""
    dead = runs[(runs.arm == CLASSIC) & ~runs.survival].head(3)
    figure = Figure(figsize=(11, 6.4), layout="constrained")
    for row, run in zip(figure.subplots(3, len(BEFORE_THE_END)), dead.itertuples(), strict=True):
        model = trials.ARMS[CLASSIC].model(run.replicate)
        row[0].set_ylabel(f"Seed {run.replicate}")
        for ax, left in zip(row, BEFORE_THE_END, strict=True):
            model.run(run.lasted - left - model.steps)
            counts = np.bincount(list(trials.headings(model).values()))
            herd = f"{counts.max()} of {len(model.agents)} head {ACTIONS[counts.argmax()]}"
            ax.imshow(world_image(model.simulation))
            ax.set_title(f"{left} steps left: {herd}", fontsize="medium")
            ax.set(xticks=[], yticks=[])
    return figure


def survival_figure(runs: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(12, 4.8), layout="constrained")
    for ax, (title, arms) in zip(figure.subplots(1, 3, sharey=True), PANELS.items(), strict=True):
        style_axes(ax)
        for arm, label in arms.items():
            own = runs[runs.arm == arm]
            analysis.plot_survival(own.lasted, ~own.survival, label, ax=ax)
        ax.set(title=title, xlabel="Step", xticks=range(0, trials.STEPS + 1, 5000))
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), frameon=False)
        ax.label_outer()
    return figure


def last_crash(runs: pd.DataFrame, looks: pd.DataFrame) -> pd.DataFrame:
    """Each dying classic herd at the last look that found it numerous, and the other rules then."""
    dead = runs.replicate[(runs.arm == CLASSIC) & ~runs.survival]
    dying = looks[(looks.arm == CLASSIC) & looks.replicate.isin(dead) & looks.agreement.notna()]
    return looks.merge(dying.groupby("replicate").step.max().reset_index())


def check_wording(died: pd.Series, effects: pd.DataFrame, usual: dict, crash: dict) -> None:
    """Stop if the runs no longer bear out what the page says in words."""
    lethal = [CLASSIC, "discount 0.5", "step size 0.01", "floor of 0.01", "frozen"]
    lethal += ["blocked move punished", "neutral control", "apart 400", "written back"]
    safe = [DEFAULT, WALKERS, "step size 0.1", "blank children", "symmetry", "torus"]
    safe += ["apart 100", "frozen, level"]
    assert all(died[arm].low > 0.5 for arm in lethal), "an arm called lethal is not"
    assert all(died[arm].high < 0.2 for arm in safe), "an arm called safe is not"
    planted = max(died["learners, shared"].extinct, died["walkers, shared"].extinct)
    assert planted < died[CLASSIC].extinct, "planting kills as many as the classic rule"
    assert (effects.finding == "higher").all(), "an intervention no longer beats its control"
    for feature in ("agreement", "persistence"):
        assert usual[feature, CLASSIC][1] > usual[feature, DEFAULT][2], feature
    for feature in ("advance", "food", "share_reverse"):
        assert crash[feature, CLASSIC][1] > crash[feature, DEFAULT][2], feature
    assert crash["grazer.food_seeking", CLASSIC][1] > crash["grazer.food_seeking", WALKERS][2]
    assert crash["share_blocked", CLASSIC][2] < 0.2, "dying animals are often blocked"


def intervals(table: pd.DataFrame) -> dict[tuple[str, str], tuple[float, float, float]]:
    """Each feature of each arm, over seeds."""
    means = table.groupby(["arm", "replicate"])[FEATURES].mean()
    arms = [(arm, means.loc[arm]) for arm in trials.WATCHED]
    return {
        (feature, arm): analysis.mean_interval(rows[feature])
        for (arm, rows), feature in product(arms, FEATURES)
        if rows[feature].notna().any()
    }


def report(runs: pd.DataFrame, looks: pd.DataFrame) -> None:
    by_arm = runs.groupby("arm")
    died = by_arm.survival.apply(lambda alive: analysis.extinction_probability(~alive))
    contrasts = {name: {arm: 1, control: -1} for name, (arm, control) in PAIRS.items()}
    effects = analysis.paired_effects(runs, contrasts, ["survival"]).set_index("contrast")
    usual, crash = intervals(looks[looks.step >= SETTLED]), intervals(last_crash(runs, looks))
    food = by_arm.late_food.apply(lambda x: analysis.mean_interval(x) if x.count() > 1 else None)
    check_wording(died, effects, usual, crash)
    assert food["torus"][2] < food[DEFAULT][1] and food["apart 100"][2] < food[DEFAULT][1]
    assert not runs.not_starved.any(), "some animal died of another cause than hunger"

    study, dead = Study(__file__), runs[(runs.arm == CLASSIC) & ~runs.survival]
    study.save(last_steps_figure(runs), "last-steps.png")
    study.save(survival_figure(runs), "survival.png")
    study.publish(
        trials=trials,
        settled=SETTLED,
        died=died,
        food=food,
        usual=usual,
        crash=crash,
        gain=lambda name: tuple(100 * effects.loc[name, ["estimate", "low", "high"]]),
        median_life=runs.lasted[runs.arm == CLASSIC].median(),
        last_food=analysis.mean_interval(dead.last_food),
    )


def main() -> None:
    runs = parallel_map(lambda job: trials.trial(*job), product(trials.ARMS, trials.SEEDS))
    looks = parallel_map(lambda job: trials.watch(*job), product(trials.WATCHED, trials.SEEDS))
    report(pd.DataFrame(runs), pd.concat(looks))


if __name__ == "__main__":
    main()
