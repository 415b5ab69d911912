/** Returns a setting, or its default if it is left out or 0. It throws a RangeError unless it is from 0 to `most`. */
export function setting(name: string, given: number | undefined, fallback: number, most = Infinity): number {
  if (given === undefined || (typeof given === "number" && given >= 0 && given <= most)) return given || fallback;
  throw new RangeError(`${name} is ${given}, and must be a number from 0 to ${most}`);
}

/** Checks and completes each limit that has a default. */
export function withDefaults<K extends string>(
  given: Partial<Record<NoInfer<K>, number>>,
  defaults: Record<K, number>,
): Record<K, number> {
  const limits = { ...defaults };
  for (const name in limits) limits[name] = setting(name, given[name], defaults[name]);
  return limits;
}
