"""The table [species.NAME.senses]."""

from ecosim.scenario.fields import Table, setting


class Senses(Table):
    """What makes up a state."""

    radius: int = setting(2, "It sees the cells with 0 < dx² + dy² <= radius².", ge=1, le=4)
    hunger_levels: int = setting(
        1, "Equal bands of energy, from 0 to split_above, that it can tell apart.", ge=1, le=16
    )
    symmetry: bool = setting(False, "Treat the rotations and mirror images of a view as one state.")
