// Requests to the inspector's handler.

/** A process that is paused never answers, so a request is given up and made again after this long. */
const patienceMillis = 15_000;

/** An answer that is not a success, or with status 0 the lack of a connection. */
export class RequestError extends Error {
  /** @param {number} status @param {string} text */
  constructor(status, text) {
    super(text);
    this.status = status;
  }
}

/** @type {(route: string, query: URLSearchParams, cancel: AbortSignal) => Promise<string>} */
async function get(route, query, cancel) {
  const signal = AbortSignal.any([cancel, AbortSignal.timeout(patienceMillis)]);
  try {
    const response = await fetch(`${route}?${query}`, { signal });
    const text = await response.text();
    if (response.ok) return text;
    throw new RequestError(response.status, text.trim().slice(0, 200));
  } catch (error) {
    throw error instanceof TypeError ? new RequestError(0, error.message) : error;
  }
}

/** @type {(query: URLSearchParams, cancel: AbortSignal) => Promise<Snapshot>} */
export const getSnapshot = async (query, cancel) => JSON.parse(await get("snapshot", query, cancel));

/** @type {(find: string, cancel: AbortSignal) => Promise<ServerList>} */
export const getServers = async (find, cancel) =>
  JSON.parse(await get("servers", new URLSearchParams({ find }), cancel));
