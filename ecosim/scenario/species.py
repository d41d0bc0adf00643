"""Settings of a species. Each feature adds its own table."""

from typing import Literal

from ecosim.features.body.settings import Body
from ecosim.features.culture.settings import Culture
from ecosim.features.hunting.settings import Hunting
from ecosim.features.inheritance.settings import Gene, Inheritance
from ecosim.features.learning.settings import Learning, Rewards
from ecosim.features.senses.settings import Senses
from ecosim.scenario.fields import MAX_COUNT, Name, Table, setting, share_setting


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
    restraint: float = share_setting(0.0, "Chance of turning aside from a move that would eat.")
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
