"""The table [species.NAME.hunting]."""

from ecosim.scenario.fields import Table, energy_setting, share_setting


class Hunting(Table):
    """What happens when it moves onto an animal in its diet."""

    success: float = share_setting(1.0, "Chance of a catch. A miss is a blocked move.")
    share: float = share_setting(0.5, "Share of the prey's energy that it gains.")
    energy: float = energy_setting(0.0, "Further energy from each catch.")
