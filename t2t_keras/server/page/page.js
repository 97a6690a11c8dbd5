// What is shown always belongs to the text in the box: an edit stops all older work.

import { ask, fullModel, onKey, plainModel, Unreachable } from "./api.js";
import { showDetails } from "./details.js";
import { direction, offerDirections } from "./directions.js";
import { $, element } from "./dom.js";
import { offerFiles } from "./files.js";
import { glossaryId, listGlossaries, offerGlossaries } from "./glossary.js";

const TYPING_PAUSE_MS = 200;
const RETRY_MS = 1000;
const PARTS_AT_ONCE = 4;
const LONGEST_PART = 600; // A longer paragraph is sent in pieces.
// Only the ends that are sure. The server finds the others.
const SENTENCE_END = /(?<=\p{Ll}{4}[.!?])(\s+)(?=\p{Lu})|(?<=[。！？])/u;

let model, running, timer;
let known = new Map(); // The answers for the parts of the text in the box.

// The parts, and between each two the space that parts them.
function partsOf(text) {
  return text.split(/(\n\s*)/).flatMap((paragraph, number) => {
    if (number % 2 || paragraph.length <= LONGEST_PART) return [paragraph];
    return paragraph.split(SENTENCE_END).filter(Boolean);
  });
}

function show(parts) {
  const shown = [];
  for (const part of parts) {
    const answer = part.trim() ? known.get(part) : { translation: part, flags: [] };
    if (!answer) break;
    shown.push(answer);
  }
  const flagged = { class: "is-flagged" };
  $("#translation").replaceChildren(
    ...shown.map(({ translation, flags }) => (flags.length ? element("span", translation, flagged) : translation)),
  );
  const notes = shown.flatMap(({ translation, flags }) => flags.map((flag) => `${flag}: ${translation.slice(0, 40)}`));
  $("#flags").replaceChildren(...notes.map((note) => element("li", `To check, ${note}`)));
  $("#translation").setAttribute("aria-busy", shown.length < parts.length);
}

async function translate(parts, signal) {
  const request = (text) => ({ text, ...direction(), glossary_id: glossaryId() });
  const texts = parts.filter((part) => part.trim());
  const left = [...new Set(texts)].filter((text) => !known.has(text));
  async function work() {
    for (let text; (text = left.shift()); ) {
      const answer = await model.translate(request(text), signal);
      signal.throwIfAborted();
      known.set(text, answer);
      $("#notice").textContent = "";
      show(parts);
    }
  }
  await Promise.all(Array.from({ length: PARTS_AT_ONCE }, work));
  const details = texts.length ? await model.details(request(texts[0]), signal) : null;
  signal.throwIfAborted();
  $("#notice").textContent = "";
  showDetails(details, texts.length > 1);
}

function update(delay = 0) {
  running?.abort();
  clearTimeout(timer);
  const own = (running = new AbortController());
  const parts = partsOf($("#source").value.toWellFormed());
  known = new Map(parts.filter((part) => known.has(part)).map((part) => [part, known.get(part)]));
  show(parts);
  showDetails(null);
  $("#copied").textContent = "";
  const failed = (error) => {
    if (own.signal.aborted) return;
    own.abort();
    $("#notice").textContent = error.message;
    if (error instanceof Unreachable) timer = setTimeout(update, RETRY_MS);
  };
  timer = setTimeout(() => translate(parts, own.signal).catch(failed), delay);
}

function startAnew() {
  known.clear();
  update();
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
    listGlossaries();
    startAnew();
  });
  offerGlossaries(startAnew);
  offerFiles();
  listGlossaries();
} else {
  for (const tool of document.querySelectorAll("#direction, .tool")) tool.hidden = true;
}
onKey(() => {
  if (directions.length) listGlossaries();
  update();
});
$("#source").addEventListener("input", () => update(TYPING_PAUSE_MS));
$("#copy").addEventListener("click", copy);
update();
