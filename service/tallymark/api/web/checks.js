// A gate's checks: a list that can be edited as text, and a form that writes a new one.

import { knownClasses, sliceNames } from "./columns.js";
import { button, byId, html, offer, redrawn } from "./dom.js";
import { decimal } from "./options.js";
import { metrics } from "./reference.js";
import { choose, state } from "./state.js";

const COUNTS = [
  ...["tp", "flagged", "support"].map((name) => ({ name, per_class: true })),
  ...["fp", "fn"].map((name) => ({ name, per_class: true, better: "lower" })),
  { name: "rows", per_class: false },
];
const checks = () => state.options.checks ?? [];
const chosenMetric = () => [...metrics, ...COUNTS].find(({ name }) => name === byId("check-metric").value);

/** Quotes are needed only around text that the check's own syntax would claim. */
const quoted = (text) => (/^\*$|^["']|\]/.test(text) ? (text.includes('"') ? `'${text}'` : `"${text}"`) : text);

function subjects({ name, per_class: perClass }) {
  if (!perClass) return [[name, "all classes"]];
  const averages = COUNTS.some((each) => each.name === name) ? [] : ["macro", "micro", "weighted"];
  return [
    [name, "the positive class"],
    [`${name}[*]`, "every class"],
    ...averages.map((average) => [`${name}_${average}`, `the ${average} average`]),
    ...knownClasses().map((label) => [`${name}[${quoted(label)}]`, `class ${label}`]),
  ];
}

function item(_, place) {
  const input = html("input", { "aria-label": `Check ${place + 1}`, spellcheck: false });
  input.addEventListener("input", () => choose({ checks: checks().with(place, input.value) }, { typing: true }));
  const remove = button("Remove", () => choose({ checks: checks().toSpliced(place, 1) }), {
    "aria-label": `Remove check ${place + 1}`,
  });
  return html("li", { class: "row" }, input, remove);
}

export function refreshChecks() {
  byId("checks").hidden = state.question !== "gate" || !sliceNames().length;
  if (byId("checks").hidden) return;
  redrawn(byId("check-list"), checks().length, () => checks().map(item));
  byId("check-list")
    .querySelectorAll("input")
    .forEach((input, place) => {
      if (input.value !== checks()[place]) input.value = checks()[place];
    });
  offer(
    byId("check-metric"),
    [...metrics, ...COUNTS].map(({ name }) => [name, name]),
  );
  offer(byId("check-class"), subjects(chosenMetric()));
  offer(byId("check-by"), [["", "all rows"], ...sliceNames().map((name) => [` by ${quoted(name)}`, `each ${name}`])]);
}

byId("check-metric").addEventListener("change", () => {
  byId("check-comparison").value = chosenMetric().better === "lower" ? "<=" : ">=";
  refreshChecks();
});

byId("new-check").addEventListener("submit", (event) => {
  event.preventDefault();
  const [subject, comparison, limit, by] = ["class", "comparison", "limit", "by"].map(
    (name) => byId(`check-${name}`).value,
  );
  const check = `${byId("check-delta").checked ? `delta(${subject})` : subject} ${comparison} ${decimal(limit)}${by}`;
  byId("check-limit").value = "";
  choose({ checks: [...checks(), check] });
});
