"""Where a mind comes from. A mind is a table, the table it was born with, and genes."""

import math

from ecosim.engine.native import inline, routine
from ecosim.engine.rules.constants import (
    ACTION_COUNT,
    BLOCKED,
    FROM_INNATE,
    FROM_PRESENT,
    MAX_VISITS,
    MIND_STREAM,
    NO_VIEW,
    NOTHING,
    POLICY_TRAITS,
    REWARD,
)
from ecosim.engine.rules.price import rescore
from ecosim.engine.rules.random import normal, poisson, randint
from ecosim.engine.rules.state import Animal, State, Trait
from ecosim.engine.rules.tables import BLANK_TABLE, find, leaf_at, own_leaf, share, start_walk, walk

MAX_MUTATIONS = 256  # at one birth; over 15 standard deviations above the largest mean allowed


@routine
def random_peer(s: State, species: int, stream: int) -> Animal:
    """A uniformly random living animal of a species that has one."""
    while True:
        peer = s.animals[s.roster[randint(s.streams, stream, s.slots_used)]]
        if peer.alive and peer.species == species:
            return peer


@routine
def _blend(s: State, child: Animal, source: Animal) -> None:
    """Apply `fraction` and `max_visits` to the states that the source changed in its life."""
    kind = s.species[child.species]
    reference, depth = walk(s, start_walk(s, source.table, source.innate))
    while reference:
        state = leaf_at(s, reference).state
        innate = leaf_at(s, find(s, source.innate, state, kind.blank))
        leaf = leaf_at(s, own_leaf(s, child, state))
        for k in range(ACTION_COUNT):
            if kind.fraction < 1.0:
                leaf.q[k] = innate.q[k] + kind.fraction * (leaf.q[k] - innate.q[k])
                leaf.n[k] = innate.n[k] + int(kind.fraction * (leaf.n[k] - innate.n[k]) + 0.5)
            leaf.n[k] = min(leaf.n[k], kind.max_visits)
        reference, depth = walk(s, depth)


@routine
def _mutate_table(s: State, child: Animal) -> None:
    """Each mutation hits the state that a random animal of the species last acted in.

    So states mutate as often as they occur, whether or not any table holds them yet.
    """
    kind = s.species[child.species]
    for _ in range(min(poisson(s.streams, MIND_STREAM, kind.mutations), MAX_MUTATIONS)):
        state = s.views[random_peer(s, child.species, MIND_STREAM).last_view].state
        if state != NO_VIEW:
            leaf = leaf_at(s, own_leaf(s, child, state))
            for k in range(ACTION_COUNT):
                leaf.q[k] += kind.mutation_sd * normal(s.streams, MIND_STREAM)


@inline
def _varied(s: State, trait: Trait, value: float, sd: float) -> float:
    """A gene's value with noise, reflected at its bounds so that none piles up there."""
    value += sd * normal(s.streams, MIND_STREAM)
    span = trait.high - trait.low
    if trait.low <= value <= trait.high or span == 0.0:
        return min(max(value, trait.low), trait.high)
    return max(trait.high - abs((value - trait.low) % (2.0 * span) - span), trait.low)


@routine
def _take_genes(s: State, a: Animal, row: int, saved: int) -> None:
    """Copy a row of genes, and vary the heritable ones, unless a saved mind supplies them."""
    kind, is_founder = s.species[a.species], row == a.species
    for column in range(s.genes.shape[1]):
        source = row if column < s.first_own_field else a.species
        s.genes[a.gene_row, column] = s.genes[source, column]
    for k in range(kind.first_trait, kind.end_trait):
        trait = s.traits[k]
        if 0 <= trait.gene < s.first_field:
            value = s.genes[row, trait.gene]
            sd = trait.founder_sd if is_founder else trait.mutation_sd
            if saved >= 0 and not math.isnan(s.founder_genes[saved, trait.gene]):
                value, sd = s.founder_genes[saved, trait.gene], 0.0
            s.genes[a.gene_row, trait.gene] = _varied(s, trait, value, sd)
    if kind.blocked_as_step:
        s.genes[a.gene_row, REWARD + BLOCKED] = s.genes[a.gene_row, REWARD + NOTHING]


@inline
def _settle(s: State, a: Animal, row: int, saved: int) -> None:
    a.innate, a.innate_known = share(a), a.known
    if s.species[a.species].heritable:
        _take_genes(s, a, row, saved)


@routine
def endow(s: State, founder: Animal) -> None:
    """Give a founder the next of its species' saved minds, or a blank one."""
    kind, saved = s.species[founder.species], -1
    if kind.end_founder_table > kind.first_founder_table:
        saved = kind.first_founder_table + kind.founded % (
            kind.end_founder_table - kind.first_founder_table
        )
        founder.table, founder.known = (
            s.founder_tables[saved].table,
            s.founder_tables[saved].known,
        )
    kind.founded += 1
    _settle(s, founder, founder.species, saved)
    rescore(s, founder)


@routine
def inherit(s: State, child: Animal, source: Animal) -> None:
    """Make a child's mind from another animal's."""
    kind = s.species[child.species]
    if kind.inheritance == FROM_PRESENT:
        child.table, child.known = share(source), source.known
        if kind.fraction < 1.0 or kind.max_visits < MAX_VISITS:
            _blend(s, child, source)
    elif kind.inheritance == FROM_INNATE:
        child.table, child.known = source.innate, source.innate_known
    if kind.mutations:
        _mutate_table(s, child)
    _settle(s, child, source.gene_row, -1)
    if child.table == source.table and not (kind.heritable and kind.approach >= 0):
        for k in range(POLICY_TRAITS):
            child.scores[k] = source.scores[k]
    else:
        rescore(s, child)


@routine
def swap_minds(s: State, a: Animal, b: Animal) -> None:
    a.table, b.table = b.table, a.table
    a.innate, b.innate = b.innate, a.innate
    a.known, b.known = b.known, a.known
    a.innate_known, b.innate_known = b.innate_known, a.innate_known
    a.cached_state = b.cached_state = a.next_action_view = b.next_action_view = NO_VIEW
    for k in range(POLICY_TRAITS):
        a.scores[k], b.scores[k] = b.scores[k], a.scores[k]
    for gene in range(s.first_own_field):
        mine, theirs = s.genes[a.gene_row, gene], s.genes[b.gene_row, gene]
        s.genes[a.gene_row, gene], s.genes[b.gene_row, gene] = theirs, mine


@inline
def forget(a: Animal) -> None:
    a.table = a.innate = BLANK_TABLE
    a.known = a.innate_known = a.remembered = 0
    a.cached_state = a.next_action_view = NO_VIEW
