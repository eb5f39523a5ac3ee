// Everything that the user has chosen. The form shows it and the requests are made from it, so the two cannot differ.

const KEY = `tallymark ${location.pathname}`;

const blank = () => ({
  question: "report",
  // Each is text or a list of texts, as in a query string. One that is absent has not been touched.
  options: {},
  // The roles whose columns are being ticked in a list.
  ticking: [],
  example: "",
  fileNames: [],
});

export const state = blank();

/** The files of each part of a request. */
export const files = { predictions: [], truth: [], baseline: [], model: [] };

let listener;

/** `react` is told whether the user is still `typing`, and whether a new file is `arriving`. */
export function onChange(react) {
  listener = react;
}

export function changed(how = {}) {
  remember();
  listener(how);
}

export function choose(options, how) {
  Object.assign(state.options, options);
  changed(how);
}

export function startAfresh() {
  Object.assign(state, blank());
  for (const part of Object.keys(files)) files[part] = [];
}

/** Choices last as long as the tab. Files are never copied to storage: the history only refers to them. */
function remember() {
  const names = Object.values(files).flatMap((part) => part.map(({ name }) => name));
  if (names.length) state.fileNames = names;
  try {
    sessionStorage.setItem(KEY, JSON.stringify(state));
    history.replaceState(files, "");
  } catch {
    // A browser may refuse either, and the page works without them.
  }
}

export async function recall() {
  try {
    Object.assign(state, JSON.parse(sessionStorage.getItem(KEY)));
    const kept = history.state ?? {};
    await Promise.all(Object.values(kept).flatMap((part) => part.map((file) => file.slice(0, 1).arrayBuffer())));
    Object.assign(files, kept);
  } catch {
    // The browser has let go of the files, or they have changed. The user is asked for them again.
  }
}
