// Calls to the server, with the key that the user has given.

import { $ } from "./dom.js";

export class Unreachable extends Error {}

export async function send(path, { json, ...options } = {}) {
  const key = sessionStorage.getItem("key");
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  if (json) Object.assign(options, { method: options.method ?? "POST", body: JSON.stringify(json) });
  const response = await fetch(path, { ...options, headers }).catch((error) => {
    if (options.signal?.aborted) throw error;
    throw new Unreachable("The server does not answer. The page goes on trying.");
  });
  if ([502, 503].includes(response.status)) throw new Unreachable("The server is not ready.");
  if (response.ok) return response;
  const answer = await response.json();
  const message = answer.error ?? answer.message;
  if (message === "Invalid API key") {
    $("#key-form").hidden = false;
    throw new Error(key ? "The server does not know this key." : "Enter your key above.");
  }
  throw new Error(message);
}

export async function ask(path, options) {
  const response = await send(path, options);
  return response.status === 204 ? {} : response.json();
}

export function onKey(then) {
  $("#key-form").addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStorage.setItem("key", $("#key").value.trim());
    $("#key-form").hidden = true;
    $("#source").focus();
    then();
  });
}

// A model of any kind answers under /v1, also where a proxy's name closes the other routes.
export function plainModel(name) {
  async function predict(signature_name, text, signal) {
    const json = { signature_name, instances: [text] };
    return (await ask(`v1/models/${encodeURIComponent(name)}:predict`, { json, signal })).predictions[0];
  }
  return {
    knows: () => false,
    async translate({ text }, signal) {
      const { translation, truncated } = await predict("serving_default", text, signal);
      return { translation, flags: truncated ? ["too long, so its end is left out"] : [] };
    },
    async details({ text }, signal) {
      return { ...(await predict("n_best", text, signal)), ...(await predict("attention", text, signal)) };
    },
  };
}

export const fullModel = {
  knows: (json, signal) => ask("page/knows", { json, signal }),
  translate: (json, signal) => ask("page/translate", { json, signal }),
  details: (json, signal) => ask("page/details", { json, signal }),
};
