// Calls to the REST API. The login cookie goes with them.

import { root } from "./page.js";

const UNREACHABLE = "The server cannot be reached. Check your connection, and try again.";

/** A failed call. Its status is 0 if no response came. */
export class Problem extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function problemOf(status, body) {
  // A proxy's error page is not a problem document.
  const isDocument = body.type === "application/problem+json";
  const detail = isDocument && JSON.parse(await body.text()).detail;
  return new Problem(status, detail || `The server answered with status ${status}. Try again.`);
}

export async function call(method, path, body, options = {}) {
  let response, content;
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
  }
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

/** Post files with their options, and give the finished request. fetch() reports no progress. */
export function upload(path, fields, { status, signal }) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    for (const one of [value ?? []].flat()) body.append(name, one);
  }
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `${root}/api/v1${path}`);
    request.responseType = "blob";
    request.upload.onprogress = ({ loaded, total }) => {
      const sent = Math.floor((100 * loaded) / total);
      status(loaded < total ? `Sending the file: ${sent}%` : "Reading the file…");
    };
    request.onerror = () => reject(new Problem(0, UNREACHABLE));
    request.onload = async () => {
      if (request.status < 300) resolve(request);
      else reject(await problemOf(request.status, request.response));
    };
    signal?.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

export async function jsonOf(request) {
  return JSON.parse(await request.response.text());
}
