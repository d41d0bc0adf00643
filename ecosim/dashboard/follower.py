"""Follows one animal. It makes no Mesa objects, which would slow every birth."""

from types import SimpleNamespace
from typing import Any, cast

import numpy as np

from ecosim.engine import Simulation, terrain
from ecosim.engine.encoder import View
from ecosim.engine.recorder import living_slots
from ecosim.engine.rules import calls
from ecosim.engine.rules.constants import CAUSES, NOBODY
from ecosim.features.traits.probes import Probe, probe_sets
from ecosim.learner import Learner
from ecosim.scenario.components import animal_fields

MAX_PROBES = 48  # shown for one trait
_FACTS = ("id", "parent", "lineage", "generation", "born", "offspring", "lifetime_reward")


class Follower:
    """An animal by its id, while it lives and after."""

    def __init__(self, sim: Simulation, animal_id: int) -> None:
        self._sim, self.id = sim, animal_id
        animals = sim.state.animals
        found = np.flatnonzero((animals["id"] == animal_id) & animals["alive"])
        self._slot = int(found[0]) if len(found) else NOBODY
        self._record = animals[self._slot].copy() if len(found) else None
        """As last seen."""
        self._seen = sim.step
        self._probes: dict[str, list[Probe]] = {}
        self._fate = "" if len(found) else f"It was gone by step {sim.step:,}."

    @property
    def alive(self) -> bool:
        return self._slot != NOBODY

    def check(self) -> None:
        """Look whether it still lives. Its slot goes to another animal soon after its death."""
        if not self.alive:
            return
        record, step = self._sim.state.animals[self._slot], self._sim.step
        if record["id"] != self.id:
            self._slot, self._fate = NOBODY, f"It died between steps {self._seen:,} and {step:,}."
            return
        self._record, self._seen = record.copy(), step
        if not record["alive"]:
            cause = CAUSES[record["cause"]]
            how = {"starved": "starved", "aged": "died of old age"}.get(cause, f"was {cause}")
            self._slot, self._fate = NOBODY, f"It {how} at step {record['died']:,}."

    def relatives(self) -> list[dict[str, Any]]:
        """The oldest living animal of each degree of kinship, closest first."""
        s, own = self._sim.state, self._record
        slots = living_slots(s, None if own is None else own["species"])
        ids, parents, lines = (s.animals[name][slots] for name in ("id", "parent", "lineage"))
        degrees = {"neighbour": ids > 0}
        if own is not None:
            degrees = {
                "child": parents == self.id,
                "parent": ids == own["parent"],
                "sibling": (parents == own["parent"]) & (parents > 0),
                "cousin": lines == own["lineage"],
                **degrees,
            }
        found, free = [], ids != self.id
        for kin, members in degrees.items():
            if count := int((members & free).sum()):
                found.append({"kin": kin, "id": int(ids[members & free][0]), "count": count})
            free &= ~members
        return found

    def describe(self) -> dict[str, Any]:
        self.check()
        report = {"id": self.id, "alive": self.alive, "relatives": self.relatives()}
        if (record := self._record) is not None:
            report |= {name: record[name].item() for name in _FACTS}
            report["species"] = self._sim.legend.species[record["species"]]
            report["pos"] = terrain.position(self._sim.state, int(record["cell"]))
        return report | (self._life(record) if self.alive else {"fate": self._fate})

    def _life(self, record: Any) -> dict[str, Any]:
        sim, name = self._sim, self._sim.legend.species[record["species"]]
        species, genes = sim.settings.species[name], sim.state.genes[record["gene_row"]]
        animal = SimpleNamespace(
            species=name,
            alive=True,
            _sim=sim,
            _id=self.id,
            _kind=int(record["species"]),
            _slot=self._slot,
            _record=record,
        )
        learner = Learner(cast(Any, animal))
        return {
            "energy": record["energy"],
            "split_above": species.body.split_above,
            "age": sim.step - record["born"],
            "known": len(learner),
            "radius": species.senses.radius,
            "policy": species.policy,
            "rule": "frozen" if species.learning.frozen else species.learning.rule,
            "genes": {gene: genes[sim.legend.gene_column(gene)] for gene in species.genes},
            "fields": {
                x: genes[sim.legend.gene_column(x)] for x in animal_fields(sim.settings, name)
            },
            **self._mind(learner, name),
        }

    def _mind(self, learner: Learner, species: str) -> dict[str, Any]:
        sim, turn = self._sim, learner.last_turn
        view = turn.state if turn else self._present_view(species)
        if not isinstance(view, View):  # a state made up by a subclass, in a saved run
            view, turn = self._present_view(species), None
        mind = {
            "actions": learner.actions,
            "view": self._picture(view),
            "hunger": view.hunger,
            "q": learner.q(view).tolist(),
            "n": learner.n(view).tolist(),
            "p": learner.policy(view).tolist(),
            "turn": None,
            "probes": {},
        }
        if turn:
            mind["turn"] = {
                **turn._asdict(),
                "state": None,
                "next_state": self._picture(turn.next_state),
                "update": turn.update and turn.update._asdict(),
            }
        self._probes = self._probes or probe_sets(sim.settings, species)
        for trait, probes in self._probes.items():
            shown = [probe for probe in probes if probe.hunger == (view.hunger or 0)][:MAX_PROBES]
            views = [learner.view(probe.contents, probe.hunger) for probe in shown]
            mind["probes"][trait] = [
                {
                    "view": self._picture(seen),
                    "p": ",".join(f"{p:.2f}" for p in learner.policy(seen)),
                    "good": "".join(map(str, sorted(probe.good))),
                }
                for probe, seen in zip(shown, views, strict=True)
            ]
        return mind

    def _present_view(self, species: str) -> View:
        sim = self._sim
        sim.ensure_capacity()
        words = sim.encoders[sim.legend.species_index(species)]
        return words.state(calls.observe(sim.state, self._slot))

    def _picture(self, view: View) -> str:
        """A hexadecimal digit for the code in each cell of sight."""
        return "".join(f"{self._sim.legend.names.index(name):x}" for name in view.cells)
