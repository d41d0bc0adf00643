"""Takes entries out of tables, and builds tables from entries."""

from typing import Annotated

import numpy as np

from ecosim.engine.learners.trie.tables import (
    BLANK_TABLE,
    FLAG_BITS,
    leaf_at,
    own_leaf,
    share,
    start_walk,
    walk,
)
from ecosim.engine.native import Column, entry
from ecosim.engine.rules.constants import ACTION_COUNT, NO_VIEW
from ecosim.engine.rules.parts import Indices, Matrix
from ecosim.engine.rules.state import State
from ecosim.features.senses.rules import intern_key

Keys = Annotated[np.ndarray, Column(np.int64, 2)]
Counts = Annotated[np.ndarray, Column(np.int32, 2)]


@entry
def list_leaves(s: State, table: int, blocks: Indices) -> None:
    """Fill `blocks`, which is as long as the table, with the indices of its leaves."""
    depth = start_walk(s, table, BLANK_TABLE)
    for k in range(len(blocks)):
        reference, depth = walk(s, depth)
        blocks[k] = reference >> FLAG_BITS


@entry
def add_founder_table(s: State, saved: int, species: int, keys: Keys, q: Matrix, n: Counts) -> None:
    """Build a table for founders from a row of values and counts for each key."""
    a = s.animals[s.roster[s.slots_used]]  # a free slot serves as scratch
    a.species, a.table, a.known, a.cached_state = species, BLANK_TABLE, 0, NO_VIEW
    for k in range(len(keys)):
        view = s.views[intern_key(s, keys[k, 0], keys[k, 1], keys[k, 2], keys[k, 3])]
        leaf = leaf_at(s, own_leaf(s, a, view.state))
        for action in range(ACTION_COUNT):
            leaf.q[view.column[action]], leaf.n[view.column[action]] = q[k, action], n[k, action]
    s.founder_tables[saved].table, s.founder_tables[saved].known = share(a), a.known
