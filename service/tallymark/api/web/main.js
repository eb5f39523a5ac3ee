// From a file to its report: read the columns, ask the routes, and show what they answer.

import { chosenNames, chosenOptions, lacking, offerColumns, predictAt, tidy } from "./choices.js";
import { button, byId } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { causeOf, clearProblems, showProblem } from "./problems.js";
import { classesSection, confusionSection, metricsSection, slicesSection, summary } from "./report.js";
import { ask, get, hasToken, Problem, useToken } from "./service.js";
import { offerTakeaway } from "./takeaway.js";
import { thresholdSection } from "./threshold.js";

const MATRIX_CLASSES = 16;
const SLIDER_POINTS = 1000;
let file, catalog, running, retry;

/** Only the latest step may finish, so that a slow answer never replaces a newer one. */
async function attempt(step) {
  running?.abort();
  const { signal } = (running = new AbortController());
  retry = () => attempt(step);
  clearProblems();
  setStatus("Working…", true);
  try {
    setStatus(await step(signal));
  } catch (error) {
    if (signal.aborted) return;
    byId("results").hidden = true;
    setStatus("There is no report yet. The message beside the form says why.");
    if (!(error instanceof Problem)) throw error;
    if (error.code === "unauthorized") askForToken();
    else showProblem(error, causeOf(error));
  }
}

function setStatus(text, busy = false) {
  byId("status").textContent = text;
  byId("results").setAttribute("aria-busy", busy);
}

function askForToken() {
  byId("token-form").hidden = false;
  byId("token").focus();
  if (hasToken()) showProblem(new Problem({ detail: "The service did not accept that token." }), "token");
}

async function load(chosen, signal, { options = {}, credit = "" } = {}) {
  file = chosen;
  byId("file-name").textContent = file.name;
  byId("credit").textContent = credit;
  byId("choices").hidden = byId("results").hidden = byId("welcome").hidden = true;
  offerColumns((await ask("page/columns", file, {}, signal)).columns, options);
  return judge(signal);
}

/** Returns what to tell the user. */
async function judge(signal) {
  tidy();
  if (lacking()) {
    byId("results").hidden = true;
    return lacking();
  }
  catalog ??= (await (await get("catalog", signal)).json()).metrics;
  const report = await ask("report", file, chosenOptions(), signal);
  const requests = requestsFor(chosenOptions(), report);
  const confusion = requests.confusion && (await ask("confusion", file, requests.confusion, signal));
  const sweep = requests.sweep && (await ask("sweep", file, requests.sweep, signal));
  const sections = [
    summary(report, [...(sweep?.warnings ?? []), ...report.warnings], catalog),
    sweep && thresholdSection(sweep, report, useThreshold),
    confusion && confusionSection(confusion),
    classesSection(report),
    report.slices && slicesSection(report),
    metricsSection(report, catalog),
  ];
  byId("report").replaceChildren(...sections.filter(Boolean));
  offerTakeaway(file, requests);
  byId("results").hidden = false;
  return "The report is ready.";
}

/** The report says which other routes have something to add. Each takes only some of the options. */
function requestsFor(options, report) {
  const { slices, confidence, threshold, y_pred, ...shared } = options;
  const requests = { report: options };
  if (report.task !== "multilabel" && "tp" in report.classes[0]) {
    const { slices, confidence, ...confusion } = options;
    requests.confusion = report.classes.length > MATRIX_CLASSES ? { ...confusion, sparse: true } : confusion;
  }
  const binary = report.task === "binary";
  if (chosenNames("y_score").length && (!binary || "pos_label" in report)) {
    requests.sweep = binary ? { ...shared, max_points: SLIDER_POINTS } : shared;
  }
  return requests;
}

async function useThreshold(threshold) {
  predictAt(threshold);
  await attempt(judge);
  // The button that was pressed has been replaced.
  byId("slider")?.focus();
}

function loadFile(chosen) {
  if (chosen) attempt((signal) => load(chosen, signal));
}

for (const example of EXAMPLES) {
  const step = async (signal) => {
    const content = await (await get(`page/examples/${example.file}`, signal)).blob();
    return load(new File([content], example.file), signal, example);
  };
  byId("examples").append(button(example.name, () => attempt(step)));
}

byId("file").addEventListener("change", ({ target }) => {
  loadFile(target.files[0]);
  // So that choosing the same file again, once it is corrected, is a change too.
  target.value = "";
});
byId("choices").addEventListener("change", () => attempt(judge));
byId("choices").addEventListener("submit", (event) => event.preventDefault());
byId("token-form").addEventListener("submit", (event) => {
  event.preventDefault();
  useToken(byId("token").value.trim());
  byId("token-form").reset();
  byId("token-form").hidden = true;
  byId("file").focus();
  retry();
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", name === "dragover");
    if (name === "drop") loadFile(event.dataTransfer.files[0]);
  });
}
