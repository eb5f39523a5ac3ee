// Whenever a choice changes: read the files, ask the question, and show the answer or what stands in its way.

import { refreshChecks } from "./checks.js";
import { byId, fill, html, redrawn } from "./dom.js";
import { fetchExample, refreshFiles } from "./files.js";
import { refreshForm } from "./form.js";
import { lacking, readingOptions } from "./options.js";
import { firstRows, loadPreviews, previewOf } from "./previews.js";
import { clearProblem, showProblem } from "./problems.js";
import { answer, QUESTIONS, usedParts } from "./questions.js";
import { loadReference, routes } from "./reference.js";
import { hasToken, Problem, useToken } from "./service.js";
import { changed, files, onChange, recall, state } from "./state.js";
import { download, offerTakeaway } from "./takeaway.js";

const TYPING_PAUSE_MS = 400;
const main = document.querySelector("main");
let running, latest;

/** Only the latest update may finish, so that a slow answer never replaces a newer one. */
function start({ typing = false, arriving = false } = {}) {
  running?.abort();
  running = new AbortController();
  main.setAttribute("aria-busy", true);
  byId("welcome").hidden = true;
  if (arriving) show({ status: "Working…" });
  byId("status").textContent = byId("jump").textContent = "Working…";
  refresh();
  latest = update(running.signal, typing).then((outcome) => {
    if (!outcome) return;
    show(outcome);
    main.setAttribute("aria-busy", false);
    if (arriving && !outcome.isLacking) jump();
  });
}

/** Gives what to show, or nothing if a later update has taken over. */
async function update(signal, typing) {
  try {
    if (typing) await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
    signal.throwIfAborted();
    await Promise.all([loadReference(signal), fetchExample(signal)]);
    await loadPreviews(usedParts(), readingOptions(), signal);
    signal.throwIfAborted();
    refresh();
    if (lacking()) return { status: lacking(), isLacking: true };
    const result = await answer(signal);
    signal.throwIfAborted();
    return { status: `The ${QUESTIONS[state.question].result} is ready.`, result };
  } catch (problem) {
    if (signal.aborted) return null;
    if (!(problem instanceof Problem)) throw problem;
    refresh();
    return { status: `There is no ${QUESTIONS[state.question].result} yet.`, problem };
  }
}

function refresh() {
  const offered = Object.keys(QUESTIONS).filter((route) => route in routes);
  const choice = (route) =>
    html("label", {}, html("input", { type: "radio", name: "question", value: route }), QUESTIONS[route].title);
  redrawn(byId("questions"), offered, () => offered.map(choice));
  byId("choices").hidden = !offered.length;
  for (const radio of byId("questions").querySelectorAll("input")) radio.checked = radio.value === state.question;
  refreshFiles();
  refreshForm();
  refreshChecks();
}

function show({ status, result, problem }) {
  const focused = document.activeElement;
  const needsToken = problem?.code === "unauthorized";
  byId("status").textContent = status;
  byId("jump").textContent = problem ? `${status} See why ↓` : result ? `${status} See it ↓` : status;
  byId("results").hidden = !result;
  byId("token-form").hidden = !needsToken;
  clearProblem();
  if (needsToken) askForToken();
  else if (problem) showProblem(problem, () => start());
  if (result) {
    result.show();
    offerTakeaway(result.requests);
  }
  const shown = usedParts().flatMap((part) => files[part]);
  redrawn(byId("first-rows"), [!result, shown.map((file) => [file.name, previewOf(file)])], () =>
    shown.map((file) => firstRows(file, !result)),
  );
  // A control within the result has been replaced by its like.
  if (focused.id && !focused.isConnected) byId(focused.id)?.focus();
}

function askForToken() {
  if (hasToken()) fill(byId("problem"), "The service did not accept that token.");
  byId("token").focus();
}

/** On a phone the result is below the form, and out of sight. */
function jump() {
  if (main.getBoundingClientRect().top > innerHeight / 2) main.scrollIntoView();
}

/** Waits for the screen to catch up with the form, so that a download is never of an earlier result. */
async function downloadShown(format) {
  for (let awaited; awaited !== latest;) await (awaited = latest);
  if (!byId("results").hidden) await download(format);
}

byId("questions").addEventListener("change", ({ target }) => {
  state.question = target.value;
  changed();
});
byId("choices").addEventListener("submit", (event) => event.preventDefault());
byId("jump").addEventListener("click", () => main.scrollIntoView());
byId("token-form").addEventListener("submit", (event) => {
  event.preventDefault();
  useToken(byId("token").value.trim());
  byId("token-form").reset();
  start();
});
for (const each of document.querySelectorAll("[data-format]")) {
  each.addEventListener("click", () => downloadShown(each.dataset.format));
}

onChange(start);
await recall();
if (files.predictions.length || state.example) start({ arriving: true });
else if (state.fileNames.length)
  byId("status").textContent = `Your choices are kept. Choose ${state.fileNames.join(" and ")} again to go on.`;
