// Calls to the server. Each one outlasts a restart, a frozen server and a missing key.

import { $ } from "./dom.js";
import { acceptKey, askForKey, currentKey } from "./key.js";
import { NO_ANSWER, NOT_OURS, plainMessage, whyWaiting } from "./messages.js";

const LOOK_MS = 5000; // How often a call that waits looks whether the server is still there.
const FROZEN_MS = 10000;
const RETRY_MS = 1000;
const LONGEST_RETRY_MS = 5000;

export class Refusal extends Error {
  constructor(status, reason) {
    super(plainMessage(status, reason));
    this.status = status;
  }
}

const waiting = new Map(); // The calls that are tried again, each with its reason.
let looking;

function showWaiting() {
  const [reason] = waiting.values();
  $("#connection").textContent = reason ? `${reason} The page goes on trying.` : "";
}

// Long work is no fault, so a call has no time limit of its own. This small one has.
function isAlive() {
  looking ??= fetch("model.json", { cache: "no-store", signal: AbortSignal.timeout(FROZEN_MS) })
    .then((response) => response.ok)
    .catch(() => false)
    .finally(() => (looking = undefined));
  return looking;
}

async function attempt(path, options, key) {
  const frozen = new AbortController();
  const watch = setInterval(async () => (await isAlive()) || frozen.abort(), LOOK_MS);
  const signal = AbortSignal.any([frozen.signal, options.signal].filter(Boolean));
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  try {
    const response = await fetch(path, { ...options, headers, signal });
    return { ok: response.ok, status: response.status, body: await response.blob() };
  } catch {
    return { ok: false, status: NO_ANSWER, body: new Blob() };
  } finally {
    clearInterval(watch);
  }
}

// Undefined for what is no JSON, such as a proxy's own page.
const parsed = (body) => new Response(body).json().catch(() => undefined);

// A call may reach the server twice, so each has to be safe to repeat.
export async function send(path, { json, ...options } = {}) {
  if (json) Object.assign(options, { method: options.method ?? "POST", body: JSON.stringify(json) });
  let brokenUploads = 0;
  try {
    for (let tries = 1; ; tries++) {
      const key = currentKey();
      const { ok, status, body } = await attempt(path, options, key);
      const answer = ok ? undefined : await parsed(body);
      options.signal?.throwIfAborted();
      if (ok) {
        acceptKey(key);
        return body;
      }
      const reason = answer?.error ?? answer?.message;
      // A server that refuses a large file may hang up before the browser reads why.
      if (status === NO_ANSWER && options.body instanceof FormData && (await isAlive())) brokenUploads++;
      if (reason === "Invalid API key") {
        waiting.delete(options);
        showWaiting();
        await askForKey(key);
      } else if (whyWaiting(status, reason) && brokenUploads < 2) {
        waiting.set(options, whyWaiting(status, reason));
        showWaiting();
        await new Promise((resolve) => setTimeout(resolve, Math.min(tries * RETRY_MS, LONGEST_RETRY_MS)));
      } else throw new Refusal(status, reason);
    }
  } finally {
    waiting.delete(options);
    showWaiting();
  }
}

export async function ask(path, options) {
  const answer = await parsed(await send(path, options));
  options?.signal?.throwIfAborted();
  if (answer === undefined) throw new Error(NOT_OURS);
  return answer;
}
