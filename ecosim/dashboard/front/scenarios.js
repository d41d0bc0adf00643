// The scenario picker.

const ScenariosPanel = { props: ["scenarios", "current"], template: templates.scenarios };
