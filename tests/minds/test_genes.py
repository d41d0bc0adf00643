"""Heritable settings: their variation, their bounds, their effects and their record."""

import numpy as np
import pytest
from agreement import largest_gap
from minds_lab import RIGHT, UP, alone, children, give_birth, scenario, teach
from pytest import approx
from scipy import stats

from ecosim import Ecosystem, InputError
from ecosim.engine import Simulation

VARIED = {"founder_sd": 0.05, "mutation_sd": 0.05}


def founders_genes(gene, spec, **grazer):
    return Simulation(scenario(founders=2000, genes={gene: spec}, **grazer), 1).census()[gene]


def test_founders_vary_normally_around_the_setting():
    values = founders_genes("discount", {"founder_sd": 0.05, "mutation_sd": 0.3})
    assert largest_gap(values, stats.norm(0.5, 0.05).cdf) < 0.04


def test_children_vary_normally_around_their_parent():
    parent = alone(genes={"discount": {"founder_sd": 0.1, "mutation_sd": 0.02}})
    own = parent.genes["discount"]
    values = children(parent, 1000, lambda child: child.genes["discount"])
    assert largest_gap(values, stats.norm(own, 0.02).cdf) < 0.055
    assert parent.genes["discount"] == own != 0.5


def test_a_value_is_reflected_at_a_bound():
    values = founders_genes("restraint", {"founder_sd": 0.1})
    assert largest_gap(values, stats.halfnorm(0, 0.1).cdf) < 0.04


def test_great_variation_fills_the_bounds_evenly():
    values = founders_genes("epsilon", {"founder_sd": 50, "min": 0.05, "max": 0.25})
    assert 0.05 <= values.min() < values.max() <= 0.25
    assert largest_gap(values, stats.uniform(0.05, 0.2).cdf) < 0.04


def test_equal_bounds_fix_a_gene():
    assert set(founders_genes("epsilon", {"founder_sd": 1, "min": 0.1, "max": 0.1})) == {0.1}


@pytest.mark.parametrize("mode", ["learned", "innate", "none"])
def test_genes_pass_on_under_every_mode(mode):
    genes = {"epsilon": {"founder_sd": 0.05, "mutation_sd": 0}}
    parent = alone(genes=genes, inheritance={"mode": mode})
    assert give_birth(parent).genes == parent.genes != {"epsilon": 0.1}


def test_an_animal_chooses_and_learns_by_its_own_genes():
    names = ("epsilon", "restraint", "step_size", "discount")
    animal = give_birth(alone(genes=dict.fromkeys(names, VARIED)))
    epsilon, restraint, step_size, discount = (animal.genes[name] for name in names)
    fed = animal.learner.view({(0, 1): "grass"})
    teach(animal, fed, [2, 0, 0, 0])
    assert animal.learner.policy(fed)[UP] == approx((1 - 0.75 * epsilon) * (1 - restraint))
    animal.learn("here", UP, 1.0, fed)
    assert animal.learner.q("here")[UP] == approx(step_size * (1 + discount * 2))


def test_an_animal_is_rewarded_by_its_own_genes():
    names = {"grass": "reward_grass", "nothing": "reward_step", "blocked": "reward_blocked"}
    animal = give_birth(alone(genes=dict.fromkeys(names.values(), VARIED)))
    assert [animal.reward(outcome) for outcome in names] == [
        animal.genes[x] for x in names.values()
    ]
    assert len(set(animal.genes.values())) == 3


def test_an_unset_blocked_reward_follows_the_gene_for_a_step():
    animal = give_birth(alone(genes={"reward_step": VARIED}))
    assert animal.reward("blocked") == animal.genes["reward_step"] != -0.01


def test_danger_is_the_gene_over_the_distance_to_a_predator():
    world = {"species.wolf": {"founders": 1, "diet": ["grazer"]}}
    genes = {"reward_danger": {"founder_sd": 1}}
    model = Ecosystem(scenario(world=world, founders=1, genes=genes), rng=1)
    grazer, wolf = sorted(model.agents, key=lambda animal: animal.species)
    model.intervene("paint", paint="empty", cells=[(5, 5), (6, 5), (7, 6)])
    grazer.pos, wolf.pos = (5, 5), (7, 6)
    assert grazer.reward(grazer.act(RIGHT)) == approx(-0.01 + grazer.genes["reward_danger"] / 2)


def test_the_record_has_each_genes_mean_and_spread_among_the_living():
    genes = {"epsilon": VARIED | {"max": 0.3}, "reward_grass": VARIED}
    model = Ecosystem(scenario(genes=genes), rng=1)
    for _ in range(4):
        row = model.simulation.timeseries().iloc[-1]
        for gene in genes:
            values = [animal.genes[gene] for animal in model.agents]
            assert row[f"grazer.{gene}"] == approx(np.mean(values))
            assert row[f"grazer.{gene}.sd"] == approx(np.std(values))
        assert all(0 <= animal.genes["epsilon"] <= 0.3 for animal in model.agents)
        model.run(400)


def test_changing_another_setting_leaves_the_genes_alone():
    model = Ecosystem(scenario(genes={"epsilon": VARIED}), rng=1)
    model.run(200)
    before = [dict(animal.genes) for animal in model.agents]
    model.intervene("set", key="species.grazer.rewards.food", value=3)
    assert [dict(animal.genes) for animal in model.agents] == before
    assert {animal.reward("grass") for animal in model.agents} == {3}


@pytest.mark.parametrize("seed", range(1, 7))
def test_rewards_evolve_to_like_food_and_dislike_poison(seed):
    world = {"food.nightshade": {"energy": -10, "rate": 1, "initial_cover": 0.02, "decay": 0.01}}
    gene = {"founder_sd": 0.3, "mutation_sd": 0.1, "min": -2, "max": 2}
    settings = scenario(
        world=world,
        senses={"radius": 1, "symmetry": True},
        rewards={"food": 0},
        inheritance={"mode": "none"},
        genes={"reward_grass": gene, "reward_nightshade": gene},
    )
    sim = Simulation(settings, seed)
    sim.run(10_000)
    late = sim.timeseries().iloc[5000:].mean()
    assert late["grazer.reward_grass"] > 0.2
    assert late["grazer.reward_nightshade"] < -0.1


@pytest.mark.parametrize(
    ("grazer", "message"),
    [
        ({"genes": {"epsilom": {}}}, "Did you mean 'epsilon'"),
        ({"genes": {"reward_berry": {}}}, "reward_grass"),
        ({"genes": {"epsilon": {"max": 2}}}, "between 0 and 1"),
        ({"genes": {"epsilon": {"min": 0.2}}}, "founders would start at 0.1"),
        ({"genes": {"step_size": {}}, "learning": {"step_size": "average"}}, "cannot be a gene"),
    ],
)
def test_impossible_genes_are_refused(grazer, message):
    with pytest.raises(InputError, match=message):
        scenario(**grazer)
