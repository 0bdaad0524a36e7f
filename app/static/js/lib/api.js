// Calls to the REST API. The login cookie goes with them.

import { inPageWords } from "./page-words.js";
import { poolPath, root } from "./page.js";

const UNREACHABLE = "The server cannot be reached. Check your connection, and try again.";
const SLOW_SECONDS = 3;

/** A failed call. Its status is 0 if no response came, and `details` is the API's whole account. */
export class Problem extends Error {
  constructor(status, message, details = {}) {
    super(message);
    this.status = status;
    this.details = details;
  }
}

/** Whether the page's pool is known to be deleted, or closed to this user. */
export let poolIsGone = false;

/** Announce with a "poolgone" or a "poolback" event that the page's pool has vanished or returned. */
function notePool(isGone) {
  if (isGone === poolIsGone) return;
  poolIsGone = isGone;
  dispatchEvent(new Event(isGone ? "poolgone" : "poolback"));
}

/** Find out whether the page's pool is still there. If the server does not say, nothing changes. */
export const checkPool = () => get(poolPath).catch(() => {});

/** Whether a call has been waiting for long. A "slowness" event announces each change. */
export let serverIsSlow = false;
const slowCalls = new Set();

/** Begin to time a call. The function that this returns is to be called when it ends. */
function watchForSlowness() {
  const announce = () => {
    serverIsSlow = slowCalls.size > 0;
    dispatchEvent(new Event("slowness"));
  };
  const timer = setTimeout(() => slowCalls.add(timer) && announce(), 1000 * SLOW_SECONDS);
  return () => {
    clearTimeout(timer);
    if (slowCalls.delete(timer)) announce();
  };
}

async function problemOf(status, body) {
  // A proxy's error page is not a problem document.
  if (body.type !== "application/problem+json") {
    return new Problem(status, `The server answered with status ${status}. Try again.`);
  }
  const details = JSON.parse(await body.text());
  return new Problem(status, inPageWords(details.detail), details);
}

export async function call(method, path, body, options = {}) {
  let response, content;
  const stopWatching = watchForSlowness();
  try {
    response = await fetch(`${root}/api/v1${path}`, {
      method,
      headers: body && { "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
      ...options,
    });
    if (response.status === 204) return null;
    content = await (response.ok ? response.json() : response.blob());
  } catch {
    throw new Problem(0, UNREACHABLE);
  } finally {
    stopWatching();
  }
  if (path === poolPath && (response.ok || response.status === 404)) notePool(!response.ok);
  else if (poolPath && response.status === 404) await checkPool();
  if (!response.ok) throw await problemOf(response.status, content);
  return content;
}

export function get(path, parameters) {
  return call("GET", parameters ? `${path}?${new URLSearchParams(parameters)}` : path);
}

/** The items on all pages of a list. */
export async function getAll(path) {
  const items = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await get(path, { limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next_cursor;
  }
  return items;
}

/** Send files with their options, and give the finished request. fetch() reports no progress. */
export function upload(path, fields, { status, signal, method = "POST" }) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    for (const one of [value ?? []].flat()) body.append(name, one);
  }
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, `${root}/api/v1${path}`);
    request.responseType = "blob";
    request.upload.onprogress = ({ loaded, total }) => {
      const sent = Math.floor((100 * loaded) / total);
      status(loaded < total ? `Sending the file: ${sent}%` : "Reading the file…");
    };
    request.onerror = () => reject(new Problem(0, UNREACHABLE));
    request.onload = async () => {
      if (request.status < 300) return resolve(request);
      if (poolPath && request.status === 404) await checkPool();
      reject(await problemOf(request.status, request.response));
    };
    signal?.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

export async function jsonOf(request) {
  return JSON.parse(await request.response.text());
}
