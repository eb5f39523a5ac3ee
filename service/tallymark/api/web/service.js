// Calls to the service. Addresses are relative, so the page also works behind a proxy that adds a prefix.

let token = "";

/** Kept in memory only, and never shown. */
export function useToken(value) {
  token = value;
}

export const hasToken = () => token !== "";

/** A problem document, or a failure to get any answer. */
export class Problem extends Error {
  constructor({ detail, code = "", errors = [] }) {
    super(detail);
    this.code = code;
    this.errors = errors;
  }
}

export function address(route, options = {}) {
  const url = new URL(route, document.baseURI);
  for (const [name, values] of Object.entries(options)) {
    for (const value of [values].flat()) url.searchParams.append(name, value);
  }
  return url;
}

async function send(url, request) {
  const reply = await fetch(url, request).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Problem({
      detail: "No answer came. The service may be down, or the file too large or changed since you chose it. Choose it again.",
    });
  });
  if (reply.ok) return reply;
  const explained = reply.headers.get("content-type")?.startsWith("application/problem+json");
  throw new Problem(explained ? await reply.json() : { detail: `The answer was status ${reply.status}. Try again.` });
}

export const get = (route, signal) => send(address(route), { signal });

/** As a form part, so that the service tells the file's format from its name. */
export function post(route, file, options, signal) {
  const body = new FormData();
  // Browsers guess types badly: Windows calls a CSV file an Excel workbook.
  body.append("predictions", file.slice(), file.name);
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  return send(address(route, options), { method: "POST", body, headers, signal });
}

export const ask = async (...request) => (await post(...request)).json();
