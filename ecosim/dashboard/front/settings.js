// The controls that the server makes from the schema. What was typed stays until it is accepted.

const SettingsPanel = {
  props: ["groups", "seed", "ask"],
  template: templates.settings,
  data: () => ({ query: "", typed: {}, errors: {}, opened: {} }),
  computed: {
    shown() {
      const terms = this.query.toLowerCase().split(/\s+/).filter(Boolean);
      const matches = c => terms.every(term => `${c.key} ${c.label} ${c.help}`.toLowerCase().includes(term));
      return this.groups.map(group => ({ ...group, controls: group.controls.filter(matches) })).filter(g => g.controls.length);
    },
    waiting() { return this.groups.flatMap(group => group.controls).filter(control => control.waiting).length; },
  },
  methods: {
    isOpen(group) { return Boolean(this.query) || this.opened[group.title]; },
    valueOf(key, value) { return key in this.typed ? this.typed[key] : value; },
    type(key, value) { this.$set(this.typed, key, value); },
    async commit(key, value) {
      this.type(key, value);
      const error = await (key === "seed" ? this.ask("seed", { seed: value }) : this.ask("set", { key, value }));
      this.$set(this.errors, key, error && error.replace(`${key}: `, ""));
      if (this.typed[key] === value && (!error || typeof value === "boolean")) this.$delete(this.typed, key);
    },
  },
};
