// Numbers rounded for reading. Every one of them was computed by the service.

/** 0.9996 must not pass for perfect, nor 0.0004 for nothing. */
export function metric(value) {
  if (value === null || value === undefined) return "n/a";
  let places = 3;
  while (places < 9 && [0, 1].some((mark) => value !== mark && Number(value.toFixed(places)) === mark)) places += 1;
  return value.toFixed(places);
}

/** A count, or a sum of weights. */
export const amount = (value) =>
  value.toLocaleString("en", value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });

export const span = (interval) => (interval ? `[${metric(interval.low)}, ${metric(interval.high)}]` : "");
