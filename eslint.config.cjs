// The dashboard's scripts are joined into one (see ecosim/dashboard/widget.py), so each may use
// what the others declare at their top level. `.ci/lint-js` installs ESLint and runs it.
const fs = require("node:fs");
const { recommended } = require("@eslint/js").configs;
const { analyze } = require("eslint-scope");
const espree = require("espree");
const { browser } = require("globals");

const folder = "ecosim/dashboard/front";
const scripts = fs.readdirSync(`${__dirname}/${folder}`).filter((name) => name.endsWith(".js"));

function declared(script) {
  const source = fs.readFileSync(`${__dirname}/${folder}/${script}`, "utf8");
  const tree = espree.parse(source, { ecmaVersion: "latest", range: true });
  return analyze(tree, { ecmaVersion: 2024 }).globalScope.variables.map(({ name }) => name);
}

module.exports = scripts.map((script) => {
  const others = scripts.filter((other) => other !== script).flatMap(declared);
  const shared = Object.fromEntries(["templates", "module", ...others].map((x) => [x, "readonly"]));
  return {
    files: [`${folder}/${script}`],
    languageOptions: { sourceType: "script", globals: { ...browser, ...shared } },
    rules: { ...recommended.rules, "no-unused-vars": ["error", { vars: "local" }] },
  };
});
