// The server's corrections for the chosen direction: saving, listing, deleting and exporting.

import { ask, send } from "./api.js";
import { languages } from "./directions.js";
import { $, element, reportingTo } from "./dom.js";

const SHOWN = 10;

const reporting = reportingTo("#corrections-status");
let listing, onChange;

async function list() {
  const query = new URLSearchParams({ ...languages(), search: $("#search").value, limit: SHOWN });
  listing?.abort();
  const { signal } = (listing = new AbortController());
  const { total, corrections } = await ask(`corrections?${query}`, { signal });
  $("#corrections").replaceChildren(...corrections.map(itemOf));
  $("#corrections-bar").hidden = !total && !$("#search").value;
  const more = total > SHOWN ? `The newest ${SHOWN} of ${total.toLocaleString("en")}. Search finds the others.` : "";
  $("#corrections-status").textContent = total ? more : "None.";
}

function itemOf({ id, text, translation }) {
  const [item, pair] = [element("li"), element("div")];
  const button = element("button", "Delete", { "aria-label": `Delete the correction of ${text}` });
  button.addEventListener("click", reporting(() => remove(id)));
  pair.append(element("div", text, { dir: "auto", class: "quiet" }), element("div", translation, { dir: "auto" }));
  item.append(pair, button);
  return item;
}

async function remove(id) {
  if (!confirm("Delete this correction, also for everyone else?")) return;
  // Also after a refusal, as another tab may have changed the list.
  await send(`corrections/${id}`, { method: "DELETE" }).finally(() => list().finally(onChange));
}

// A link alone could not send the key.
async function download() {
  const href = URL.createObjectURL(await send(`corrections.tmx?${new URLSearchParams(languages())}`));
  element("a", "", { href, download: "corrections.tmx" }).click();
  URL.revokeObjectURL(href);
}

export const listCorrections = reporting(list);

export async function saveCorrection(text, translation) {
  await ask("corrections", { json: { ...languages(), text, translation } });
  listCorrections();
}

export function offerCorrections(then) {
  onChange = then;
  $("#search").addEventListener("input", listCorrections);
  $("#export").addEventListener("click", reporting(download));
}
