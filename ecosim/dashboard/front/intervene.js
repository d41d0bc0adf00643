// Painting, culling, introducing and freezing, with a log of what has been done.

const IntervenePanel = {
  components: { Swatch },
  props: ["world", "palette", "brush", "marks", "ask"],
  template: templates.intervene,
  data: () => ({ size: 2, choice: "", fraction: 0.5, count: "20", errors: {} }),
  computed: {
    species() { return this.world.species.includes(this.choice) ? this.choice : this.world.species[0]; },
    frozen() { return this.world.frozen[this.world.species.indexOf(this.species)]; },
    paints() { return [...this.world.foods.map((_, k) => FIRST_FOOD + k), WALL, EMPTY]; },
  },
  watch: { size() { if (this.brush) this.$emit("brush", { ...this.brush, size: this.size }); } },
  methods: {
    ...FORMATS,
    holds(code) { return Boolean(this.brush) && this.brush.paint === this.palette.names[code]; },
    take(code) { this.$emit("brush", this.holds(code) ? null : { paint: this.palette.names[code], size: this.size }); },
    async act(action, details) {
      this.errors = { [action]: await this.ask("intervene", { action, species: this.species, ...details }) };
    },
  },
};
