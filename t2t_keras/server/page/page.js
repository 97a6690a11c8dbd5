// What is shown always belongs to the text in the box: an edit stops all older work.

import { ask, fullModel, onKey, plainModel, Unreachable } from "./api.js";
import { listCorrections, offerCorrections, saveCorrection } from "./corrections.js";
import { showDetails } from "./details.js";
import { direction, offerDirections } from "./directions.js";
import { $, element, reportingTo } from "./dom.js";
import { offerFiles } from "./files.js";
import { glossaryId, listGlossaries, offerGlossaries } from "./glossary.js";
import { offerParts, showReview } from "./review.js";

const TYPING_PAUSE_MS = 200;
const RETRY_MS = 1000;
const PARTS_AT_ONCE = 4;
const LONGEST_PART = 600; // A longer paragraph is sent in pieces.
const LONGEST_KNOWN = 20000;
// Only the ends that are sure. The server finds the others.
const SENTENCE_END = /(?<=\p{Ll}{4}[.!?])(\s+)(?=\p{Lu})|(?<=[。！？])/u;

let model, running, timer, parts;
let chosen; // The part whose review, alternatives and attention are shown.
let known = new Map(); // The answers for the parts of the text in the box.
const edits = new Map(); // What the user has made of a part's translation, until it is saved.

// The parts, and between each two the space that parts them.
function partsOf(text) {
  return text.split(/(\n\s*)/).flatMap((paragraph, number) => {
    if (number % 2 || paragraph.length <= LONGEST_PART) return [paragraph];
    return paragraph.split(SENTENCE_END).filter(Boolean);
  });
}

function show() {
  const shown = [];
  for (const part of parts) {
    const answer = part.trim() ? known.get(part) : { translation: part, flags: [] };
    if (!answer) break;
    const edited = edits.get(part) ?? answer.translation;
    shown.push({ part, translation: edited, flags: edited === answer.translation ? answer.flags : [] });
  }
  $("#translation").replaceChildren(...shown.map(nodeOf));
  offerParts(shown.filter(({ part }) => known.has(part)).map(({ part }) => [part, known.get(part)]), chosen);
  showReview(known.get(chosen), edits.get(chosen));
  const notes = shown.flatMap(({ translation, flags }) => flags.map((flag) => `${flag}: ${translation.slice(0, 40)}`));
  $("#flags").replaceChildren(...notes.map((note) => element("li", `To check, ${note}`)));
  $("#translation").setAttribute("aria-busy", shown.length < parts.length);
}

function nodeOf({ part, translation, flags }) {
  if (!part.trim()) return translation;
  const span = element("span", translation);
  span.classList.toggle("is-flagged", flags.length > 0);
  span.classList.toggle("is-chosen", part === chosen && known.size > 1);
  // Not at the end of a drag, as that selects a text to copy.
  span.addEventListener("click", () => part !== chosen && getSelection().isCollapsed && choose(part));
  return span;
}

async function translate(signal) {
  const request = (text) => ({ text, ...direction(), glossary_id: glossaryId() });
  const whole = parts.join("");
  const mayBeKnown = parts.length > 1 && whole.length <= LONGEST_KNOWN;
  // The memory may have a text only as a whole, which is how /translate would be given it.
  if (mayBeKnown && (await model.knows(request(whole), signal))) {
    signal.throwIfAborted();
    [parts, chosen] = [[whole], whole];
    known.clear();
  }
  const texts = parts.filter((part) => part.trim());
  const left = [...new Set(texts)].filter((text) => !known.has(text));
  async function work() {
    for (let text; (text = left.shift()); ) {
      const answer = await model.translate(request(text), signal);
      signal.throwIfAborted();
      known.set(text, answer);
      $("#notice").textContent = "";
      show();
    }
  }
  await Promise.all(Array.from({ length: PARTS_AT_ONCE }, work));
  const details = texts.length ? await model.details(request(chosen), signal) : null;
  signal.throwIfAborted();
  $("#notice").textContent = "";
  showDetails(details, texts.length > 1);
}

function clearMessages() {
  for (const id of ["#copied", "#saved", "#correction-status"]) $(id).textContent = "";
}

function update(delay = 0) {
  running?.abort();
  clearTimeout(timer);
  const own = (running = new AbortController());
  parts = partsOf($("#source").value.toWellFormed());
  if (!parts.includes(chosen)) chosen = parts.find((part) => part.trim());
  for (const part of edits.keys()) if (!parts.includes(part)) edits.delete(part);
  known = new Map(parts.filter((part) => known.has(part)).map((part) => [part, known.get(part)]));
  show();
  showDetails(null);
  clearMessages();
  const failed = (error) => {
    if (own.signal.aborted) return;
    own.abort();
    $("#notice").textContent = error.message;
    if (error instanceof Unreachable) timer = setTimeout(update, RETRY_MS);
  };
  timer = setTimeout(() => translate(own.signal).catch(failed), delay);
}

function startAnew() {
  known.clear();
  update();
}

function choose(part) {
  chosen = part;
  update();
}

function edit(translation) {
  edits.set(chosen, translation);
  clearMessages();
  show();
}

async function save() {
  const [part, translation] = [chosen, $("#correction").value];
  await saveCorrection(part, translation);
  if (edits.get(part) === translation) edits.delete(part);
  startAnew();
  $("#saved").textContent = "Saved.";
}

function listStored() {
  listGlossaries();
  listCorrections();
}

async function copy() {
  // The clipboard is closed to a page that comes over plain HTTP from another machine.
  if (navigator.clipboard) await navigator.clipboard.writeText($("#translation").textContent);
  else getSelection().selectAllChildren($("#translation"));
  $("#copied").textContent = navigator.clipboard ? "Copied." : "Press Ctrl-C.";
}

const about = await ask("model.json");
const directions = await ask("page/directions").catch(() => []);
document.title = $("#title").textContent = about.title || about.name;
$("#model").textContent = `${about.name}, served by t2t-keras`;
model = directions.length ? fullModel : plainModel(about.name);
if (directions.length) {
  offerDirections(directions, () => {
    listStored();
    edits.clear();
    startAnew();
  });
  offerGlossaries(startAnew);
  offerCorrections(startAnew);
  offerFiles();
  listStored();
} else {
  for (const tool of document.querySelectorAll("#direction, .tool")) tool.hidden = true;
}
onKey(() => {
  if (directions.length) listStored();
  update();
});
$("#source").addEventListener("input", () => update(TYPING_PAUSE_MS));
$("#copy").addEventListener("click", copy);
$("#part").addEventListener("change", ({ target }) => choose(target.value));
$("#correction").addEventListener("input", ({ target }) => edit(target.value));
$("#correction-form").addEventListener("submit", reportingTo("#correction-status")(save));
$("#alternatives").addEventListener("click", ({ target }) => target.matches("button") && edit(target.value));
update();
