// The followed animal: its life, its last turn and its policy.

const FUTURES = { q: "max Q(s′)", dyna_q: "max Q(s′)", sarsa: "Q(s′,a′)", expected_sarsa: "E[Q(s′)]" };
const PROBE_CAPTIONS = {
  food_seeking: "One item in sight: does it move closer?",
  wall_avoidance: "A wall alongside: does it keep off?",
  food_seeking_in_company: "Food in sight, and company: does it move closer?",
  predator_avoidance: "A predator in sight: does it move away?",
  food_preference: "Two foods beside it: does it take the first in its diet?",
};
const FEW_PROBES = 24;  // a larger set starts folded
const KIN = { child: "a child", parent: "its parent", sibling: "a sibling", cousin: "a cousin", neighbour: "a stranger" };

const AnimalPanel = {
  components: { Glimpse, Swatch },
  props: ["animal", "palette", "sight", "anyone", "heir"],
  template: templates.animal,
  data: () => ({ ARROWS, FUTURES, PROBE_CAPTIONS, KIN, opened: {} }),
  computed: {
    code() { return this.palette.names.indexOf(this.animal.species, this.palette.firstAnimal); },
    turn() { return this.animal.turn; },
    update() { return this.turn && this.turn.update; },
    chosen() { return this.turn && this.animal.actions.map(name => +(name === this.turn.action)).join(","); },
    rows() {
      const { actions, q, n, p } = this.animal;
      return actions.map((name, k) => ({ name, q: q[k], n: n[k], p: p[k] }));
    },
    noUpdate() {
      if (this.animal.policy !== "learned") return `No update: it follows the fixed ${this.animal.policy} policy.`;
      return { frozen: "No update: learning is frozen.", none: "No update: this species does not learn." }[this.animal.rule]
        || "This turn made no update.";
    },
  },
  methods: {
    ...FORMATS,
    isOpen(trait) { return this.opened[trait] ?? this.animal.probes[trait].length <= FEW_PROBES; },
    term(x) { return x < 0 ? `(${digits(x, 4)})` : digits(x, 4); },
  },
};
