// The service's own HTML report, inside the page. Its frame allows the styles in it, and no script.

import { byId, fill, html } from "./dom.js";
import { Problem } from "./service.js";

/** The frame, loaded when it is first needed. */
export async function readyFrame() {
  const loaded = byId("frame");
  if (loaded?.dataset.ready) return loaded;
  const frame = html("iframe", { id: "frame", title: "The result", src: "page/frame.html" });
  await new Promise((resolve) => {
    frame.addEventListener("load", resolve);
    fill(byId("document"), frame);
  });
  const root = frame.contentDocument?.getElementById("frame-root");
  if (!root)
    throw new Problem({
      detail: "The frame for the result did not load. A proxy in front of the service may forbid frames.",
    });
  new ResizeObserver(() => requestAnimationFrame(() => (frame.style.height = `${root.offsetHeight + 1}px`))).observe(
    root,
  );
  frame.dataset.ready = "true";
  return frame;
}

export function showDocument(frame, text) {
  const inner = frame.contentDocument;
  inner.documentElement.innerHTML = text;
  Object.assign(inner.body.style, { padding: "0", maxWidth: "none" });
  // The page has its own name at the top, and lists the warnings with the controls that settle them.
  for (const each of inner.querySelectorAll(".kind, .warnings")) each.remove();
}
