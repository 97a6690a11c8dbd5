// Translating the text in the box, part by part. An edit stops all older work.

import { offerAlternatives, showAlternatives } from "./alternatives.js";
import { showAttention } from "./attention.js";
import { saveCorrection } from "./corrections.js";
import { direction } from "./directions.js";
import { $, reportingTo } from "./dom.js";
import { glossaryId, listGlossaries } from "./glossary.js";
import { offerOutput, scrollToChosen, showOutput } from "./output.js";
import { offerParts, showReview } from "./review.js";

const TYPING_PAUSE_MS = 200;
const PARTS_AT_ONCE = 4;
const NO_TEXT = { gaps: [""], parts: [] };

let model, running, timer, frame;
let cut = NO_TEXT; // The server cuts the text as it does for /translate.
let isCutCurrent = true;
let error = "";
let chosen; // The part whose review, alternatives and attention are shown.
const answers = new Map(); // By part. One that `isStale` stays on show until its newer one is there.
const edits = new Map(); // What the user has made of a part's translation, until it is saved.

const isDone = (part) => answers.has(part) && !answers.get(part).isStale;

function shownFor(part) {
  const answer = answers.get(part);
  const translation = answer && (edits.get(part) ?? answer.translation);
  const flags = answer && translation === answer.translation ? answer.flags : [];
  return { translation, flags, isDone: isDone(part), isChosen: part === chosen && cut.parts.length > 1 };
}

function show() {
  cancelAnimationFrame(frame);
  const isWhole = isCutCurrent && cut.parts.every(isDone);
  showOutput({ gaps: cut.gaps, parts: cut.parts.map(shownFor), isWhole, error });
  const answered = [...new Set(cut.parts)].filter((part) => answers.has(part));
  offerParts(answered.map((part) => [part, answers.get(part)]), chosen);
  const [answer, { translation }] = [answers.get(chosen), shownFor(chosen)];
  showReview(answer, translation);
  showAlternatives(model, answer, translation);
  showAttention(model, answer, translation);
}

// Answers may come faster than a long text is drawn.
function showSoon() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(show);
}

function keepOnly(isKept) {
  for (const byPart of [answers, edits]) {
    for (const part of byPart.keys()) if (!isKept(part)) byPart.delete(part);
  }
}

function makeStale() {
  for (const answer of answers.values()) answer.isStale = true;
}

function useCut(next) {
  // A part that is alone may get another translation than among others.
  if (next.parts.length > 1 !== cut.parts.length > 1) makeStale();
  const parts = new Set(next.parts);
  if (!parts.has(chosen)) chosen = next.parts[cut.parts.indexOf(chosen)] ?? next.parts[0];
  keepOnly((part) => parts.has(part));
  cut = next;
  isCutCurrent = true;
}

async function translate(text, signal) {
  useCut(await model.parts({ text, ...direction() }, signal));
  show();
  const settings = { ...direction(), glossary_id: glossaryId(), among_others: cut.parts.length > 1 };
  const left = [...new Set(cut.parts)].filter((part) => !isDone(part));
  async function work() {
    while (left.length) {
      const request = { text: left.shift(), ...settings };
      answers.set(request.text, { ...(await model.translate(request, signal)), request });
      showSoon();
    }
  }
  await Promise.all(Array.from({ length: PARTS_AT_ONCE }, work));
}

function clearSaved() {
  for (const id of ["#saved", "#correction-status"]) $(id).textContent = "";
}

function update(delay = 0) {
  running?.abort();
  clearTimeout(timer);
  const own = (running = new AbortController());
  const text = $("#source").value.toWellFormed();
  keepOnly((part) => text.includes(part));
  isCutCurrent = false;
  error = "";
  function failed({ message }) {
    if (own.signal.aborted) return;
    own.abort();
    error = message;
    show();
    // If the glossary was deleted, this says so and starts anew without it.
    if (glossaryId()) listGlossaries();
  }
  if (text.trim()) timer = setTimeout(() => translate(text, own.signal).catch(failed), delay);
  else useCut(NO_TEXT);
  clearSaved();
  show();
}

export function translateAgain() {
  makeStale();
  update();
}

export function translateInNewDirection() {
  keepOnly(() => false);
  update();
}

function choose(part) {
  chosen = part;
  clearSaved();
  show();
  scrollToChosen();
}

function edit(translation) {
  edits.set(chosen, translation);
  clearSaved();
  show();
}

async function save() {
  const [part, translation] = [chosen, $("#correction").value];
  await saveCorrection(part, translation);
  if (edits.get(part) === translation) {
    edits.delete(part);
    answers.set(part, { ...answers.get(part), translation, flags: [] });
  }
  translateAgain();
  $("#saved").textContent = "Saved.";
}

export function offerTranslation(given) {
  model = given;
  offerOutput((number) => choose(cut.parts[number]));
  offerAlternatives(edit);
  $("#source").addEventListener("input", () => update(TYPING_PAUSE_MS));
  $("#retry").addEventListener("click", () => update());
  $("#part").addEventListener("change", ({ target }) => choose(target.value));
  $("#correction").addEventListener("input", ({ target }) => edit(target.value));
  $("#correction-form").addEventListener("submit", reportingTo("#correction-status")(save));
  update();
}
