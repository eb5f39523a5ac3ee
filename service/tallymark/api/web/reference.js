// What the service says of itself: the options of each route, and the metrics.

import { get } from "./service.js";

/** The options that name columns of which each is a model. */
export const MODEL_LISTS = ["model_pred", "model_score"];

/** For each route, its options by name. */
export const routes = {};
export const metrics = [];

export async function loadReference(signal) {
  if (metrics.length) return;
  const texts = await Promise.all(
    ["openapi.json", "catalog", "page/roles.json"].map((path) => get(path, "json", signal)),
  );
  const [{ paths, components }, catalog, rolesOf] = texts.map((text) => JSON.parse(text));
  for (const [route, roles] of Object.entries(rolesOf)) {
    const options = paths[`/${route}`].post.parameters.map((each) => describe(each, components.schemas));
    const isUsed = ({ name, group }) => (group === "columns" ? roles.includes(name) : group !== "output");
    routes[route] = new Map(options.filter(isUsed).map((option) => [option.name, option]));
  }
  metrics.splice(0, Infinity, ...catalog.metrics);
}

function describe({ name, description, schema, "x-group": group }, schemas) {
  const item = schema.items ?? schema;
  const { type, enum: values } = item.$ref ? schemas[item.$ref.split("/").at(-1)] : item;
  // The document gives defaults in words, because generated clients would send them with every request.
  const [, about, fallback] = description.match(/^(?:For a table\. )?(.*?)(?: Default: "?(.*?)"?\.)?$/s);
  return {
    name,
    about,
    group: MODEL_LISTS.includes(name) ? "columns" : group,
    type,
    values,
    isList: schema.type === "array",
    fallback: fallback ?? "",
  };
}

/** Those of `options` that a route takes. */
export const takenBy = (route, options) =>
  Object.fromEntries(Object.entries(options).filter(([name]) => routes[route].has(name)));
