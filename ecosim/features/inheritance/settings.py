"""The tables [species.NAME.inheritance] and [species.NAME.genes.GENE]."""

from typing import Literal

from ecosim.scenario.fields import LARGE, MAX_COUNT, Amount, Table, energy_setting, setting

# The range in which each gene makes sense. A gene named reward_NAME may take any value.
GENE_RANGES = {
    "epsilon": (0.0, 1.0),
    "step_size": (0.0, 1.0),
    "discount": (0.0, 1.0),
    "restraint": (0.0, 1.0),
}
REWARD_RANGE = (-LARGE, LARGE)


class Inheritance(Table):
    """What a child's mind is made from."""

    mode: Literal["learned", "innate", "none"] = setting(
        "learned",
        "learned: the parent's present table. innate: the one it was born with. none: blank.",
    )
    fraction: float = setting(
        1.0, "learned: the share of the way from the innate to the present values.", ge=0, le=1
    )
    max_visits: int | None = setting(
        None, "Cap on the visit counts that a child inherits. Unset: keep them.", ge=0, le=MAX_COUNT
    )
    mutations: float = setting(
        0.0, "Mean number of states whose values mutate at a birth.", live=True, ge=0, le=100
    )
    mutation_sd: float = energy_setting(
        0.1, "Standard deviation of the change to each of those values."
    )
    neutral: bool = setting(
        False,
        "A control without selection: a birth copies, and a death removes, "
        "the mind of a random living animal.",
        live=True,
    )


class Gene(Table):
    """Makes a setting heritable. Founders vary around the setting's value."""

    founder_sd: float = setting(0.0, "Standard deviation among founders.", ge=0, le=LARGE)
    mutation_sd: float = energy_setting(0.01, "Standard deviation of the change at each birth.")
    min: Amount | None = setting(None, "Lower bound. Unset: the least that makes sense.")
    max: Amount | None = setting(None, "Upper bound. Unset: the most that makes sense.")

    def bounds(self, name: str) -> tuple[float, float]:
        """The interval in which the gene of this name stays."""
        low, high = GENE_RANGES.get(name, REWARD_RANGE)
        return (low if self.min is None else self.min, high if self.max is None else self.max)

    def within(self, low: float, high: float) -> "Gene":
        """The same gene, with these bounds where it has none."""
        unset = {"min": low, "max": high}
        return self.model_copy(update={k: x for k, x in unset.items() if getattr(self, k) is None})
