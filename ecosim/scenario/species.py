"""Settings of a species: its body, senses, rewards, learning and inheritance."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator, model_validator

from ecosim.scenario.fields import LARGE, MAX_COUNT, Amount, Name, Table, setting

# The range in which each gene makes sense. A gene named reward_NAME may take any value.
GENE_RANGES = {
    "epsilon": (0.0, 1.0),
    "step_size": (0.0, 1.0),
    "discount": (0.0, 1.0),
    "restraint": (0.0, 1.0),
}
REWARD_RANGE = (-LARGE, LARGE)
REWARD_EVENTS = ("step", "blocked", "danger")


def _energy(default: float, text: str) -> Any:
    return setting(default, text, live=True, ge=0, le=LARGE)


def _share(default: float, text: str) -> Any:
    return setting(default, text, live=True, ge=0, le=1)


class Body(Table):
    """Energy, birth and death."""

    start_energy: float = setting(50.0, "Energy of a founder.", live=True, gt=0, le=LARGE)
    living_cost: float = _energy(1.0, "Energy paid in every step.")
    move_cost: float = _energy(0.0, "Further energy paid for a move that succeeds.")
    blocked_cost: float = _energy(0.0, "Further energy paid for a move that is blocked.")
    can_stay: bool = setting(False, "Add a fifth action: stay in place.")
    split_above: float = setting(
        100.0, "An animal with more energy than this reproduces.", live=True, gt=0, le=LARGE
    )
    birth_cost: float = _energy(0.0, "Energy spent on a birth, before the rest is shared.")
    child_share: float = setting(
        0.5, "Share of the parent's energy that the child takes.", live=True, gt=0, lt=1
    )
    dispersal: float = _share(
        0.0, "Chance that a newborn trades places with a random animal of its species."
    )
    max_energy: float | None = setting(
        None, "Energy beyond this is lost. Unset: no limit.", live=True, gt=0, le=LARGE
    )
    max_age: int | None = setting(
        None, "An animal dies at this age, in steps. Unset: never.", live=True, ge=1, le=MAX_COUNT
    )
    carcass: Name | None = setting(None, "The food left behind by one that starves or grows old.")
    rescue: bool = setting(
        False, "Refill the last animal's energy when it would starve, and count it.", live=True
    )

    @model_validator(mode="after")
    def _check_energies(self) -> Self:
        if self.birth_cost > self.split_above:
            raise ValueError(
                f"birth_cost ({self.birth_cost:g}) is more than split_above "
                f"({self.split_above:g}), so a parent could not pay it"
            )
        if self.max_energy is not None and self.start_energy > self.max_energy:
            raise ValueError(
                f"start_energy ({self.start_energy:g}) is more than max_energy "
                f"({self.max_energy:g})"
            )
        return self


class Senses(Table):
    """What makes up a state."""

    radius: int = setting(2, "It sees the cells with 0 < dx² + dy² <= radius².", ge=1, le=4)
    hunger_levels: int = setting(
        1, "Equal bands of energy, from 0 to split_above, that it can tell apart.", ge=1, le=16
    )
    symmetry: bool = setting(False, "Treat the rotations and mirror images of a view as one state.")


class Rewards(Table):
    """The reward function. It is apart from energy, so the two can disagree."""

    food: Amount = setting(1.0, "Reward for eating anything not listed under eat.", live=True)
    eat: dict[Name, Amount] = setting({}, "Reward for eating each named food or prey.", live=True)
    step: Amount = setting(-0.01, "Reward for a step in which it eats nothing.", live=True)
    blocked: Amount | None = setting(
        None, "Reward for a blocked move. Unset: the same as step.", live=True
    )
    danger: Amount = setting(
        0.0, "Added when a predator is in sight after a move, divided by its distance.", live=True
    )


class Hunting(Table):
    """What happens when it moves onto an animal in its diet."""

    success: float = _share(1.0, "Chance of a catch. A miss is a blocked move.")
    share: float = _share(0.5, "Share of the prey's energy that it gains.")
    energy: float = _energy(0.0, "Further energy from each catch.")


class Learning(Table):
    """How it chooses and how it updates its table."""

    rule: Literal["q", "sarsa", "expected_sarsa", "dyna_q", "none"] = setting(
        "q", "The update rule. none: no updates."
    )
    frozen: bool = setting(False, "Suspend updates and imitation.", live=True)
    step_size: Annotated[float, Field(gt=0, le=1)] | Literal["average"] = setting(
        0.1, 'α, above 0 and up to 1, or "average" for 1/N.', live=True
    )
    step_size_halves_after: float | None = setting(
        None,
        "h, to let the step size decay with the visits N: α h / (h + N - 1). Unset: constant.",
        live=True,
        gt=0,
        le=LARGE,
    )
    step_size_floor: float = _share(0.0, "The least that a decaying step size becomes.")
    discount: float = _share(0.5, "γ, the weight of future reward.")
    exploration: Literal["epsilon", "softmax"] = setting(
        "epsilon", "How it departs from the best action.", live=True
    )
    epsilon: float = _share(0.1, "Chance of a uniformly random action.")
    epsilon_halves_after: float | None = setting(
        None,
        "h, to let epsilon decay with the visits n to a state: ε h / (h + n). Unset: constant.",
        live=True,
        gt=0,
        le=LARGE,
    )
    epsilon_floor: float = _share(0.0, "The least that a decaying epsilon becomes.")
    temperature: float = setting(
        0.1, "softmax: higher makes choices more even.", live=True, ge=1e-9, le=LARGE
    )
    initial_value: Amount = setting(0.0, "Q of anything untried. Optimism makes it explore.")
    planning_steps: int = setting(
        5, "dyna_q: remembered transitions replayed after each real one.", live=True, ge=0, le=1000
    )
    memory: int = setting(100, "dyna_q: transitions remembered.", ge=1, le=10_000)

    @field_validator("step_size", mode="wrap")
    @classmethod
    def _explain_step_size(cls, value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValueError:
            raise ValueError(
                f'should be above 0 and at most 1, or "average", not {value!r}'
            ) from None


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
    mutation_sd: float = _energy(0.1, "Standard deviation of the change to each of those values.")
    neutral: bool = setting(
        False,
        "A control without selection: a birth copies, and a death removes, "
        "the mind of a random living animal.",
        live=True,
    )


class Gene(Table):
    """Makes a setting heritable. Founders vary around the setting's value."""

    founder_sd: float = setting(0.0, "Standard deviation among founders.", ge=0, le=LARGE)
    mutation_sd: float = _energy(0.01, "Standard deviation of the change at each birth.")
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


class Culture(Table):
    """Learning from neighbours."""

    rate: float = _share(
        0.0, "Chance in a step of copying a visible neighbour's values for the present state."
    )
    only_better: bool = setting(
        False, "Keep the copied values only if they promise more reward.", live=True
    )


class Species(Table):
    """One species."""

    founders: int = setting(50, "Animals at step 0.", ge=0, le=MAX_COUNT)
    diet: tuple[Name, ...] | None = setting(
        None, "Foods and species that it eats. Unset: every food."
    )
    policy: Literal["learned", "random", "forager"] = setting(
        "learned",
        "learned: follow its Q table. The yardsticks do not learn. random: walk at random. "
        "forager: walk to the nearest visible food.",
    )
    restraint: float = _share(0.0, "Chance of turning aside from a move that would eat.")
    starts_on: str | None = setting(
        None, "Map symbols that it starts on. Unset: '@', or any open cell if the map has no '@'."
    )
    looks_like: Name | None = setting(None, "A species that no animal can tell it from by sight.")
    minds: str | None = setting(None, "A file of saved minds for its founders. Unset: blank.")
    body: Body = Body()
    senses: Senses = Senses()
    rewards: Rewards = Rewards()
    hunting: Hunting = Hunting()
    learning: Learning = Learning()
    inheritance: Inheritance = Inheritance()
    culture: Culture = Culture()
    genes: dict[Name, Gene] = setting(
        {},
        "Heritable settings: epsilon, step_size, discount, restraint, reward_step, "
        "reward_blocked, reward_danger, reward_NAME for anything in its diet, or COMPONENT_SETTING "
        "for a number among a component's settings.",
    )

    def gene_values(self, diet: tuple[str, ...]) -> dict[str, float]:
        """The value of each possible gene according to the settings."""
        learning, rewards = self.learning, self.rewards
        return {
            "epsilon": learning.epsilon,
            "step_size": 1.0 if learning.step_size == "average" else learning.step_size,
            "discount": learning.discount,
            "restraint": self.restraint,
            "reward_step": rewards.step,
            "reward_blocked": rewards.step if rewards.blocked is None else rewards.blocked,
            "reward_danger": rewards.danger,
            **{f"reward_{name}": rewards.eat.get(name, rewards.food) for name in diet},
        }
