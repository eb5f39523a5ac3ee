// The questions that the page can ask, and the requests that answer each.

import { isPaired, MODEL_ROLES, namesOf, ranksFiles } from "./columns.js";
import { byId, fill, html, note, section } from "./dom.js";
import { readyFrame, showDocument } from "./frame.js";
import { askable, chosenOptions } from "./options.js";
import { previewOf } from "./previews.js";
import { describeProblem, warningList } from "./problems.js";
import { takenBy } from "./reference.js";
import { confusionSection, detailSections, summary } from "./report.js";
import { ask, post, Problem } from "./service.js";
import { choose, files, state } from "./state.js";
import { thresholdSection } from "./threshold.js";
import { titleOf } from "./titles.js";

const MATRIX_CLASSES = 16;
const SLIDER_POINTS = "1000";

/** By route. `parts` are the files that each takes besides the first. */
export const QUESTIONS = {
  report: { title: "Report", result: "report", parts: ["truth"] },
  compare: { title: "Compare", result: "comparison", parts: ["truth", "baseline"] },
  leaderboard: { title: "Rank", result: "ranking", parts: ["truth", "model"] },
  gate: { title: "Gate", result: "verdict", parts: ["truth", "baseline"] },
};

export const usedParts = () => ["predictions", ...QUESTIONS[state.question].parts];

function mainRequest() {
  const outputs = ["y_pred", "y_score"].flatMap(namesOf);
  // Beside other models' files, the first is a model too, unless it has only the truth.
  const isModel = (file) => ranksFiles() && previewOf(file).columns.some(({ name }) => outputs.includes(name));
  const partOf = (part, file) => (part === "predictions" && isModel(file) ? "model" : part);
  const parts = usedParts().flatMap((part) => files[part].map((file) => [partOf(part, file), file]));
  return { route: state.question, options: chosenOptions(), parts };
}

/** Asks, and gives the requests that were made and a function that shows their answers. */
export const answer = (signal) => (state.question === "report" ? report : rendered)(mainRequest(), signal);

/** The service draws these itself. The JSON is asked for too, since it says which options settle each warning. */
async function rendered(request, signal) {
  const { warnings } = await ask(request, signal);
  const [text, frame] = [await post(request, "html", signal), await readyFrame()];
  function show() {
    fill(byId("report"), pairings(), warningList(warnings));
    showDocument(frame, text);
    byId("document").hidden = false;
  }
  return { requests: [request], show };
}

async function report(request, signal) {
  const result = await ask(request, signal);
  const extras = extraRequests(request, result);
  const answers = {};
  for (const each of extras) answers[each.route] = await ask(each, signal).catch(ifRefused);
  const { confusion, sweep } = answers;
  const shown = (found, title, draw) =>
    found && (found instanceof Problem ? section(title, describeProblem(found)) : draw());
  const useThreshold = (threshold) => choose({ y_pred: [], threshold: String(threshold) });
  function show() {
    fill(
      byId("report"),
      summary(result, pairings(), warningList([...(sweep?.warnings ?? []).filter(isAboutData), ...result.warnings])),
      shown(sweep, "No threshold to choose", () => thresholdSection(sweep, result, useThreshold)),
      shown(confusion, "No confusion matrix", () => confusionSection(confusion)),
      detailSections(result, request.options),
    );
    byId("document").hidden = true;
  }
  return { requests: [request, ...extras.filter(({ route }) => !(answers[route] instanceof Problem))], show };
}

/** The report stands even if the service refuses to add to it. */
function ifRefused(error) {
  if (error instanceof Problem && !error.passing) return error;
  throw error;
}

const isAboutData = ({ code }) => code !== "undefined_metric";

/** The report says which other routes have something to add. They take only the options that say how rows are read. */
function extraRequests({ options, parts }, { task, classes, pos_label: positive }) {
  const shared = takenBy("confusion", options);
  const requests = [];
  if (task !== "multilabel" && classes.length && "tp" in classes[0]) {
    const sparse = classes.length > MATRIX_CLASSES && { sparse: "true" };
    requests.push({ route: "confusion", options: { ...shared, ...sparse }, parts });
  }
  if (namesOf("y_score").length && (task === "binary" ? positive !== undefined : classes.length)) {
    const points = task === "binary" && { max_points: SLIDER_POINTS };
    requests.push({ route: "sweep", options: { ...takenBy("sweep", shared), ...points }, parts });
  }
  return requests;
}

/** The numbers depend on how the columns were paired, so that is said beside them. */
function pairings() {
  const truths = namesOf("y_true");
  const pair = (name, place) => [place > 0 && ", ", html("bdi", {}, name), " for ", html("bdi", {}, truths[place])];
  return MODEL_ROLES.filter((role) => askable().has(role) && isPaired(role)).map((role) =>
    html("div", { class: "pairing" }, note(`${titleOf(role)}: `, namesOf(role).map(pair), ".")),
  );
}
