// Choosing and editing the server's glossaries for the chosen direction, which other tools see too.

import { ask } from "./api.js";
import { recall, remember } from "./choices.js";
import { direction } from "./directions.js";
import { $, element, report, reportingTo } from "./dom.js";
import { Draft } from "./draft.js";

const NEW = "new";
const STATUS = "#glossary-status";

let chosen = ""; // An id, NEW or none.
let listed = [];
let listing, onChange;
const drafts = new Map(); // They outlast a change of glossary or direction, so no typed term is lost.

export const glossaryId = () => (chosen === NEW ? "" : chosen);

const choiceName = () => `glossary ${direction().source} ${direction().target}`;
const reporting = reportingTo(STATUS);

function draftOf(choice) {
  const key = `${choiceName()} ${choice}`;
  if (!drafts.has(key)) drafts.set(key, new Draft(direction(), choice === NEW ? "" : choice));
  return drafts.get(key);
}

function forget(draft) {
  for (const [key, each] of drafts) if (each === draft) drafts.delete(key);
}

function showChoices() {
  const choices = [{ id: "", name: "None" }, ...listed, { id: NEW, name: "New…" }];
  if (!choices.some(({ id }) => id === chosen)) choices.push({ id: chosen, name: "…" });
  $("#glossary").replaceChildren(...choices.map(({ id, name }) => element("option", name, { value: id })));
  $("#glossary").value = chosen;
}

function showForm(isOpen = !$("#glossary-form").hidden) {
  const draft = draftOf(chosen);
  $("#edit-glossary").hidden = !chosen;
  $("#edit-glossary").setAttribute("aria-expanded", isOpen);
  $("#edit-glossary").textContent = isOpen ? "Close" : "Edit";
  $("#glossary-form").hidden = !chosen || !isOpen;
  $("#delete-glossary").hidden = !glossaryId();
  $("#glossary-unsaved").hidden = !draft.isChanged;
  for (const [field, value] of [[$("#glossary-name"), draft.name], [$("#terms"), draft.text]]) {
    // Setting the same text again would move the caret.
    if (field.value !== value) field.value = value;
    field.readOnly = draft.isBusy;
  }
}

function choose(choice, isOpen) {
  chosen = choice;
  remember(choiceName(), glossaryId());
  showChoices();
  showForm(isOpen);
}

// One thing at a time, so a double click saves once, and nothing is saved before the terms have come.
async function whileBusy(draft, label, work) {
  draft.isBusy = true;
  showForm();
  report(STATUS, label);
  try {
    await work();
    if ($(STATUS).textContent === label) report(STATUS, "");
  } catch (error) {
    if (error.status === 404) listGlossaries();
    throw error;
  } finally {
    draft.isBusy = false;
    showForm();
  }
}

async function loadTerms() {
  const draft = draftOf(chosen);
  if (draft.id && !draft.isChanged && !draft.isBusy) await whileBusy(draft, "Loading…", () => draft.load());
}

// Its terms move to the form for a new one, as this tab may have their last copy.
function dropDeleted() {
  const [deleted, next] = [draftOf(chosen), draftOf(NEW)];
  next.name ||= deleted.name;
  next.text = [next.text, deleted.text].filter(Boolean).join("\n");
  forget(deleted);
  choose(deleted.text ? NEW : "", true);
  const offer = deleted.text ? " Its terms are still here, and Save makes it again." : "";
  report(STATUS, `The glossary has been deleted, so the text is translated without it.${offer}`, true);
  onChange();
}

async function list() {
  listing?.abort();
  const { signal } = (listing = new AbortController());
  const asked = glossaryId();
  listed = await ask(`page/glossaries?${new URLSearchParams(direction())}`, { signal });
  const isDeleted = asked && asked === chosen && !listed.some(({ id }) => id === asked);
  if (isDeleted) dropDeleted();
  else showChoices();
}

export const listGlossaries = () => reporting(list)();

async function save() {
  const [draft, choice, name] = [draftOf(chosen), chosen, choiceName()];
  await whileBusy(draft, "Saving…", () => draft.save());
  forget(draft);
  drafts.set(`${name} ${draft.id}`, draft);
  // The user may have gone on to something else while the server was away.
  if (name === choiceName() && choice === chosen) choose(draft.id);
  report(STATUS, "Saved.");
  onChange();
  await list();
}

async function remove() {
  if (!confirm("Delete this glossary, in all its languages and for everyone who uses it?")) return;
  const draft = draftOf(chosen);
  await whileBusy(draft, "Deleting…", () => draft.delete());
  forget(draft);
  if (chosen === draft.id) choose("");
  onChange();
  await list();
}

export function recallGlossary() {
  // A glossary needs both languages, which not every model names.
  $("#glossaries").hidden = !direction().source || !direction().target;
  listed = [];
  choose(recall(choiceName()), false);
  if (!$("#glossaries").hidden) listGlossaries();
}

export function offerGlossaries(then) {
  onChange = then;
  const unlessBusy = (work) => (event) => (draftOf(chosen).isBusy ? event.preventDefault() : reporting(work)(event));
  $("#glossary").addEventListener("change", ({ target }) => {
    choose(target.value, Boolean(target.value));
    onChange();
    reporting(loadTerms)();
  });
  $("#edit-glossary").addEventListener("click", () => {
    showForm($("#glossary-form").hidden);
    report(STATUS, "");
    if (!$("#glossary-form").hidden) reporting(loadTerms)();
  });
  $("#glossary-form").addEventListener("input", () => {
    Object.assign(draftOf(chosen), { name: $("#glossary-name").value, text: $("#terms").value });
    report(STATUS, "");
    showForm();
  });
  $("#glossary-form").addEventListener("submit", unlessBusy(save));
  $("#delete-glossary").addEventListener("click", unlessBusy(remove));
  addEventListener("beforeunload", (event) => {
    if ([...drafts.values()].some((draft) => draft.isChanged)) event.preventDefault();
  });
}
