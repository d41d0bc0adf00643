"""Everything that a world is, as arrays of records. This is the only copy of the state."""

from typing import Annotated, Any

import numpy as np
from numpy import float64 as f8
from numpy import int8 as i1
from numpy import int16 as i2
from numpy import int32 as i4
from numpy import int64 as i8

from ecosim.engine.native import Column, Single, Struct, record, struct
from ecosim.engine.rules.constants import ACTION_COUNT, CAUSES, KEY_WORDS, POLICY_TRAITS

LINE = 64  # bytes in a cache line

# Fields that every turn reads come first.
ANIMAL = record(
    LINE,
    energy=f8,
    cell=i4,  # NOWHERE while it is off the grid
    slot=i4,  # its own index in State.animals
    table=i4,  # a reference to the root of its Q table
    cached_state=i4,  # the state last looked up in the table, or NO_VIEW
    cached_leaf=i4,  # what that lookup found
    seen_view=i4,  # the view last seen, and its key if that is one word, or else NO_KEY
    view_key=i8,
    gene_row=i4,  # its species' row of State.genes, or its own if any gene is heritable
    last_view=i4,  # the view in which it last acted
    next_view=i4,  # the view right after that
    next_action_view=i4,  # if it sees this at its next turn, its action is drawn already
    next_action=i1,
    next_explores=np.bool_,
    species=i1,
    alive=np.bool_,
    action=i1,  # its last action, or -1
    outcome=i1,
    exploring=np.bool_,  # of the action just chosen
    explored=np.bool_,  # of the action last taken
    reward=f8,
    lifetime_reward=f8,
    born=i8,
    known=i4,  # states in its table
    generation=i4,
    scores=(i4, POLICY_TRAITS),  # on the probe views of each policy trait
    below=i4,  # in a shared cell, of a species' youngest: the youngest of the next species
    step_size=f8,  # these three are the terms of its last update; 0 if its last turn made none
    old_value=f8,
    bootstrap=f8,
    remembered=i2,  # Dyna-Q: transitions stored, less whole rounds of a full memory
    cause=i1,
    offspring=i4,
    innate=i4,  # the table that it was born with
    innate_known=i4,
    id=i8,
    parent=i8,  # 0 for a founder
    lineage=i8,  # the id of its founder
    died=i8,
)

# One state of a Q table. Leaves and the tables' nodes share a pool of 64-byte blocks.
LEAF = record(LINE, q=(f8, ACTION_COUNT), n=(i4, ACTION_COUNT), state=i4)
BRANCHES = 16

# Something that a species has seen, and all that follows from the sight alone. Masks have a bit
# for each action.
VIEW = record(
    LINE,
    key=(i8, KEY_WORDS),
    state=i4,  # the view that stands for it in tables: itself, unless symmetry folds it
    column=(np.uint8, ACTION_COUNT),  # where each action's value is in that state's leaf
    toward=i1,  # moves toward the nearest visible food
    adjacent=i1,  # moves onto food
    unblocked=i1,
    danger=i1,  # steps to the nearest visible predator, or 0
    probes=i1,  # if it is a probe view, how many of them share its state; else 0
    trait=i2,  # of a probe view: its trait, and the moves that score 1 and 0
    good=i1,
    bad=i1,
    used=np.bool_,
    met=i4,  # of a state: how often it is in State.met
)

# An animal's place in the heap of its species in a shared cell. See crowds.py.
HEAP_LINKS = record(child=i4, next=i4, previous=i4)

TRANSITION = record(reward=f8, last_view=i4, next_view=i4, action=i8)

# A species' settings (see scenario.species), then what changes as it lives.
SPECIES = record(
    code=i8,
    appearance=i8,  # the code that others see
    diet=i8,  # these four are masks with a bit for each code
    prey=i8,
    appetite=i8,  # its diet, by appearance
    threats=i8,  # its predators, by appearance
    moves=i8,  # the mask of its actions
    points=i8,  # a bit for each point at which a component has a rule for it
    long_keys=np.bool_,  # whether its views need more than one word
    sight=i8,  # cells in view
    sight_masks=(i8, KEY_WORDS),
    hunger_levels=i8,
    symmetry=np.bool_,
    scripted=np.bool_,  # its turns are taken in Python
    policy=i8,
    rule=i8,  # NO_RULE while frozen
    softmax=np.bool_,
    temperature=f8,
    epsilon_halves=f8,  # 0 for a constant, likewise below
    epsilon_floor=f8,
    step_size_halves=f8,
    step_size_floor=f8,
    planning_steps=i8,
    memory=i8,
    blank=i8,  # a reference to the leaf that stands for any unseen state
    imitation=f8,
    only_better=np.bool_,
    start_energy=f8,
    living_cost=f8,
    move_cost=f8,
    blocked_cost=f8,
    split_above=f8,
    birth_cost=f8,
    child_share=f8,
    dispersal=f8,
    max_energy=f8,
    max_age=i8,
    carcass=i8,  # a food's code, or EMPTY
    rescue=np.bool_,
    catch_chance=f8,
    catch_share=f8,
    catch_energy=f8,
    inheritance=i8,
    fraction=f8,
    max_visits=i8,
    mutations=f8,
    mutation_sd=f8,
    neutral=np.bool_,
    heritable=np.bool_,  # whether each animal has its own row, for a gene or a component's field
    blocked_as_step=np.bool_,  # the reward for a blocked move follows the gene for a step
    approach=i8,  # the place of that trait in State.traits, or -1
    first_trait=i8,  # its parts of State.traits, State.probes and State.founder_tables
    end_trait=i8,
    first_probe=i8,
    end_probe=i8,
    first_founder_table=i8,
    end_founder_table=i8,
    founded=i8,  # founders so far
    population=i8,
)

# A trait under the Price equation: a gene, or a score on probe views.
TRAIT = record(
    gene=i8,  # its column, or -1
    score=i8,  # its place in an animal's scores
    full_score=f8,
    founder_sd=f8,
    mutation_sd=f8,
    low=f8,
    high=f8,
    total=f8,  # over the living, kept up to date at every change
    last_value=f8,  # of the last to die, while there are none
)

# A food's settings (see scenario.world), then what changes as it grows.
FOOD = record(
    code=i8,
    energy=f8,
    growth=i8,
    rate=f8,  # of rain, or of stray seeds
    pulse_every=i8,
    delay=f8,
    spread=f8,
    decay=f8,
    season_length=f8,
    season_strength=f8,
    season_phase=f8,
    anywhere=np.bool_,  # if not, it grows on its part of State.sites
    first_site=i8,
    site_count=i8,
    listed=np.bool_,  # whether State.items lists where it stands
    first_item=i8,
    count=i8,
    clock=f8,  # regrow: steps of growing weather so far
    queue_start=i8,  # regrow: its ring of bare sites in State.bare
    queue_length=i8,
)
BARE_SITE = record(since=f8, cell=i8)

# A component's rule. `detail` is a sense's number of levels, or the column that a stock fills.
RULE = record(address=i8, species=i8, point=i8, component=i8, detail=i8)
REQUEST = record(kind=i8, slot=i8, other=i8, value=f8)  # see hooks.py
# A component's column that counts or sums a column of State.genes, a layer or a value.
FIELD_STOCK = record(column=i8, kind=i8, gene=i8, layer=i8, value=i8)

# A saved mind from which founders are made.
FOUNDER_TABLE = record(table=i4, known=i4)


def _sums(*names: str, **others: Any) -> np.dtype:
    return record(**dict.fromkeys(names, f8), **others)


# One row of the time series in the making: sums since the last row, and a census.
TALLY = _sums(
    *("population", "energy", "age", "generation", "known"),
    *("births", "arrivals", "rescues", "reward"),
    *("from_food", "from_prey", "added", "spent", "lost"),
    deaths=(f8, len(CAUSES)),
    **dict.fromkeys(("moves", "explored", "blocked", "reversed"), i8),
    **dict.fromkeys(("saw_food", "approached", "next_to_food", "took_food"), i8),
)
FOOD_TALLY = _sums("standing", "grown", "eaten")
PRICE_TERMS = ("survival", "fertility", "reward", "culture", "transmission", "arrival")
TRAIT_TALLY = _sums("total", "squares", *PRICE_TERMS)

Animal = Annotated[Any, Single(ANIMAL)]
Leaf = Annotated[Any, Single(LEAF)]
View = Annotated[Any, Single(VIEW)]
Species = Annotated[Any, Single(SPECIES)]
Trait = Annotated[Any, Single(TRAIT)]
Food = Annotated[Any, Single(FOOD)]
Indices = Annotated[np.ndarray, Column(i4)]
Bytes = Annotated[np.ndarray, Column(np.uint8)]
Numbers = Annotated[np.ndarray, Column(f8)]
Matrix = Annotated[np.ndarray, Column(f8, 2)]
Streams = Annotated[np.ndarray, Column(np.uint64)]


@struct
class State(Struct):
    """A world. Compiled functions take it as `s`."""

    step: int  # the step under way, or else the last one finished
    in_step: bool
    phase: int
    streams: Streams

    # Space. The grid is padded on every side with walls, or on a torus with copies of far cells.
    width: int
    height: int
    stride: int
    torus: bool
    shared_cells: bool
    first_animal: int  # the code of the first species
    cells: Bytes  # low four bits: what is seen there; high four: the wall or food on the ground
    occupant: Indices  # the top animal's slot, where one is seen
    barren: Annotated[np.ndarray, Column(np.uint16)]  # a bit for each food that cannot grow there

    foods: Annotated[np.ndarray, Column(FOOD)]
    sites: Indices
    bare: Annotated[np.ndarray, Column(BARE_SITE)]
    items: Indices
    item_at: Indices  # for each cell, where in `items` it is

    # Animals. One keeps its slot for life; a slot is reused only from the next step on.
    species: Annotated[np.ndarray, Column(SPECIES)]
    animals: Annotated[np.ndarray, Column(ANIMAL)]
    crowds: Annotated[np.ndarray, Column(HEAP_LINKS)]  # by slot, if cells are shared
    genes: Matrix
    memories: Annotated[np.ndarray, Column(TRANSITION, 2)]
    roster: Indices  # every slot: first those in use, in order of acting, then the free
    slots_used: int
    dead_count: int  # how many of those in use are dead
    acting: int  # how many of them act in this step
    cursor: int  # how many of those have
    any_scripted: bool
    reports_changes: bool  # whether the loop returns after each turn with a birth or a death
    next_id: int
    changes: int  # births, arrivals and deaths so far
    journal: Indices  # the slots of the latest of them, as a ring
    pending: Indices  # the slots of animals that have acted and not yet learned from it
    pending_count: int
    trail: Indices  # scratch for walking tables
    chances: Numbers  # scratch for a policy

    # Tables. `nodes` and `leaves` are the same memory.
    nodes: Annotated[np.ndarray, Column(i4, 2)]
    leaves: Annotated[np.ndarray, Column(LEAF)]
    top: int  # blocks in use, garbage included
    turn_cost: int  # the most updates in one turn
    turn_blocks: int  # the most that a batch of turns can take, blending aside
    blends: bool  # whether a birth may rewrite a whole table
    most_known: int
    founder_tables: Annotated[np.ndarray, Column(FOUNDER_TABLE)]
    founder_genes: Matrix  # NaN where a saved mind brings none

    views: Annotated[np.ndarray, Column(VIEW)]
    view_index: Indices  # a hash table from keys to views, a power of two long
    spare_views: Indices
    spare_view_count: int

    traits: Annotated[np.ndarray, Column(TRAIT)]
    probes: Indices
    met: Indices  # a sample of the states that animals meet, for the trait `approach`
    distinct_met: Indices

    # Components. A row of `genes` holds genes, then inherited fields, and then other fields.
    first_field: int
    first_own_field: int
    values: Numbers  # their settings, their world fields, and the totals of their flows
    layers: Matrix  # a row for each, with the cells in reading order and no padding
    field_stocks: Annotated[np.ndarray, Column(FIELD_STOCK)]
    rules: Annotated[np.ndarray, Column(RULE)]  # by point, and then in the scenario's order
    first_rule: Indices  # of each point
    rule: int  # the one that is running
    requests: Annotated[np.ndarray, Column(REQUEST)]
    first_request: int
    request_end: int
    serving: Annotated[np.ndarray, Column(REQUEST)]  # one element: the request being served
    asked: int  # births and arrivals that rules have asked for since a request was served
    meal: float  # the energy that the last catch gave
    found: Indices  # scratch for listing animals
    fault: bool  # whether a rule has failed; if it was compiled, with this exception and line
    exception: int
    fault_line: int
    line: Annotated[np.ndarray, Column(i8)]  # one element, which compiled rules write as they leave
    culprits: Numbers  # the numbers that an AccessError's message speaks of

    # Records. The four tallies are parts of `accumulator`, whose words are copied into `rows`.
    accumulator: Numbers
    tally: Annotated[np.ndarray, Column(TALLY)]
    food_tally: Annotated[np.ndarray, Column(FOOD_TALLY)]
    trait_tally: Annotated[np.ndarray, Column(TRAIT_TALLY)]
    component_tally: Matrix  # for each of their columns: each species' part, and then the rest
    every: int
    rows: Matrix
    row_count: int
    pedigree: bool
    death_records: Annotated[np.ndarray, Column(ANIMAL)]
    death_genes: Matrix
    death_record_count: int
