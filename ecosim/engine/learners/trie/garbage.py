"""Frees the blocks that no table reaches, by marking the rest and packing them in place."""

from ecosim.engine.learners.trie.state import BRANCHES
from ecosim.engine.learners.trie.tables import (
    DIGIT_BITS,
    FLAG_BITS,
    MAX_DEPTH,
    NODE,
    OWNED,
    leaf_at,
)
from ecosim.engine.native import entry, inline, long_entry, lowest_bit, prefetch, routine
from ecosim.engine.rules.constants import NO_VIEW
from ecosim.engine.rules.parts import Bytes, Indices
from ecosim.engine.rules.state import State

UNREACHED, IS_LEAF, IS_NODE = 0, 1, 1 | NODE
_FLAGS = NODE | OWNED
_AHEAD = 24


@inline
def _enqueue(marks: Bytes, queue: Indices, length: int, reference: int) -> int:
    """Mark a block, and queue it if it is a new node. No branch, as it would be mispredicted."""
    block = reference >> FLAG_BITS
    queue[length] = block
    is_new_node = (marks[block] == UNREACHED) & (reference >> 1)
    marks[block] = IS_LEAF | reference & NODE
    return length + is_new_node


@inline
def _mark(s: State, marks: Bytes, queue: Indices) -> None:
    """Breadth first, so that the nodes to come are known and can be fetched ahead."""
    nodes, length, done = s.nodes, 0, 0
    for k in range(s.slots_used):
        length = _enqueue(marks, queue, length, s.animals[s.roster[k]].table)
        length = _enqueue(marks, queue, length, s.animals[s.roster[k]].innate)
    for k in range(len(s.founder_tables)):
        length = _enqueue(marks, queue, length, s.founder_tables[k].table)
    while done < length:
        prefetch(s.leaves, queue[min(done + _AHEAD, length - 1)], 0)
        node, branches = queue[done], 0
        for branch in range(BRANCHES):
            branches |= int(nodes[node, branch] != 0) << branch
        while branches:
            length = _enqueue(marks, queue, length, nodes[node, lowest_bit(branches)])
            branches &= branches - 1
        done += 1


@inline
def _pack(s: State, marks: Bytes) -> None:
    """Move the highest blocks into the lowest holes. Each leaves its new index behind."""
    hole, block = 0, s.top - 1
    while True:
        while hole <= block and marks[hole] != UNREACHED:
            hole += 1
        while hole <= block and marks[block] == UNREACHED:
            block -= 1
        if hole > block:
            s.top = hole
            return
        s.leaves[hole] = s.leaves[block]
        marks[hole], marks[block] = marks[block], UNREACHED
        s.nodes[block, 0] = hole


@inline
def _followed(s: State, reference: int) -> int:
    block = reference >> FLAG_BITS
    return reference if block < s.top else s.nodes[block, 0] << FLAG_BITS | reference & _FLAGS


@inline
def _follow_branches(s: State, node: int) -> None:
    nodes, moved = s.nodes, 0
    for branch in range(BRANCHES):
        moved |= int(nodes[node, branch] >= s.top << FLAG_BITS) << branch
    while moved:
        nodes[node, lowest_bit(moved)] = _followed(s, nodes[node, lowest_bit(moved)])
        moved &= moved - 1


@long_entry
def collect_blocks(s: State, marks: Bytes, queue: Indices) -> None:
    """Pack the blocks in use below a new `top`.

    `marks` comes zeroed, and afterwards says what each block is. `queue` is scratch.
    """
    for reserved in range(len(s.species) + 1):
        marks[reserved] = IS_LEAF
    _mark(s, marks, queue)
    _pack(s, marks)
    for block in range(s.top):
        if marks[block] == IS_NODE:
            _follow_branches(s, block)
    for k in range(s.slots_used):
        a = s.animals[s.roster[k]]
        a.table, a.innate, a.cached_state = _followed(s, a.table), _followed(s, a.innate), NO_VIEW
    for k in range(len(s.founder_tables)):
        s.founder_tables[k].table = _followed(s, s.founder_tables[k].table)


@entry
def keep_table_views(s: State, marks: Bytes, kept: Bytes) -> None:
    """Flag every view that is a state in some table."""
    for block in range(s.top):
        if marks[block] == IS_LEAF:
            kept[s.leaves[block].state] = True


@routine
def _sound_leaf(s: State, reference: int, digits: int, depth: int) -> bool:
    leaf = leaf_at(s, reference)
    sound = 0 < leaf.state < len(s.views) and leaf.state % (1 << depth * DIGIT_BITS) == digits
    for action in range(len(leaf.q)):
        sound = sound and abs(leaf.q[action]) < 1e100 and leaf.n[action] >= 0
    return sound


@entry
def count_states(s: State, table: int, places: Indices, sizes: Indices) -> int:
    """The size of a table from a file, or -1 if it is not a sound trie.

    `places` and `sizes` come zeroed, with an element for each block, and carry what is known from
    one table to the next, so that shared parts are checked once.
    """
    trail, depth, digits = s.trail, 0, 0
    trail[0], trail[1] = table, -1  # for each level, a reference and the branch last followed
    while True:
        reference = trail[2 * depth]
        block, size = reference >> FLAG_BITS, 0
        if trail[2 * depth + 1] < 0:  # on the way down
            if not 0 <= block < s.top or (depth == 0 and not reference & NODE):
                return -1
            if block and reference & NODE:
                place = digits | 1 << depth * DIGIT_BITS
                if depth == MAX_DEPTH or places[block] not in (0, place):
                    return -1
                trail[2 * depth + 1] = BRANCHES if places[block] else -1
                places[block] = place
            else:
                trail[2 * depth + 1] = BRANCHES
                if block and (places[block] > 0 or not _sound_leaf(s, reference, digits, depth)):
                    return -1
                if block:
                    places[block], sizes[block] = -1, 1
                elif depth and reference:
                    return -1
        trail[2 * depth + 1] += 1
        branch = trail[2 * depth + 1]
        if branch < BRANCHES:
            digits |= branch << depth * DIGIT_BITS
            depth += 1
            trail[2 * depth], trail[2 * depth + 1] = s.nodes[block, branch], -1
            continue
        size = sizes[block]
        if depth == 0:
            return size
        depth -= 1
        digits &= (1 << depth * DIGIT_BITS) - 1
        sizes[trail[2 * depth] >> FLAG_BITS] += size
