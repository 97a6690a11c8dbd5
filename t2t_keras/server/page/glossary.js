// The server's glossaries for the chosen direction, which other tools see too.

import { ask } from "./api.js";
import { direction } from "./directions.js";
import { $, element, reportingTo } from "./dom.js";

const NEW = "new";

export const glossaryId = () => ($("#glossary").value === NEW ? "" : $("#glossary").value);

const languages = () => ({ source_lang: direction().source, target_lang: direction().target });
const path = () => `v3/glossaries/${glossaryId()}`;
const reporting = reportingTo("#glossary-status");

async function list(wanted = "") {
  const options = [element("option", "None", { value: "" }), element("option", "New…", { value: NEW })];
  $("#glossary").replaceChildren(...options);
  $("#glossary-form").hidden = true;
  const { source_lang, target_lang } = languages();
  const fits = (each) => source_lang.startsWith(each.source_lang) && target_lang.startsWith(each.target_lang);
  if (!source_lang || !target_lang) throw new Error("The model does not name its languages.");
  for (const { glossary_id, name, dictionaries } of (await ask("v3/glossaries")).glossaries) {
    if (dictionaries.some(fits)) $("#glossary").append(element("option", name, { value: glossary_id }));
  }
  $("#glossary").value = wanted;
  await edit();
}

async function edit() {
  $("#glossary-form").hidden = !$("#glossary").value;
  $("#delete-glossary").hidden = !glossaryId();
  $("#glossary-name").value = glossaryId() ? $("#glossary").selectedOptions[0].textContent : "";
  $("#terms").value = "";
  if (!glossaryId()) return;
  const { dictionaries } = await ask(`${path()}/entries?${new URLSearchParams(languages())}`);
  // A term may hold the sign itself, and then keeps its tab.
  const rows = dictionaries[0].entries.split("\n");
  $("#terms").value = rows.map((row) => (row.includes("=") ? row : row.replace("\t", " = "))).join("\n");
}

async function save() {
  const rows = $("#terms").value.split("\n");
  const entries = rows.map((row) => (row.includes("\t") ? row : row.replace("=", "\t"))).join("\n");
  const [name, dictionary] = [$("#glossary-name").value, { ...languages(), entries }];
  if (glossaryId()) await ask(`${path()}/dictionaries`, { method: "PUT", json: dictionary });
  const saved = await (glossaryId()
    ? ask(path(), { method: "PATCH", json: { name } })
    : ask("v3/glossaries", { json: { name, dictionaries: [dictionary] } }));
  await list(saved.glossary_id);
  $("#glossary-status").textContent = "Saved.";
}

async function remove() {
  if (!confirm("Delete this glossary, also for everyone else who uses it?")) return;
  await ask(path(), { method: "DELETE" });
  await list();
}

export const listGlossaries = reporting(list);

export function offerGlossaries(onChange) {
  const then = (work) => reporting(() => work().then(onChange));
  $("#glossary").addEventListener("change", then(edit));
  $("#glossary-form").addEventListener("submit", then(save));
  $("#delete-glossary").addEventListener("click", then(remove));
}
