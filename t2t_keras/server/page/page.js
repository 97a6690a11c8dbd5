// Text reaches the page only through textContent, so it stays text.

import { alignWords } from "./words.js";

const TYPING_PAUSE_MS = 200;
const FAINTEST_LINE = 0.05;

const $ = (selector) => document.querySelector(selector);
const model = await (await fetch("model.json")).json();

function element(tag, text = "", attributes = {}) {
  const isDrawn = tag === "g" || tag === "line";
  const made = isDrawn ? document.createElementNS($("#lines").namespaceURI, tag) : document.createElement(tag);
  made.textContent = text;
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

async function predict(signature_name, instances) {
  const body = JSON.stringify({ signature_name, instances });
  const url = `v1/models/${encodeURIComponent(model.name)}:predict`;
  const response = await fetch(url, { method: "POST", body }).catch(() => {
    throw new Error("The server does not answer: start it again, and type on.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer.predictions;
}

function showAlternatives({ translations, scores }) {
  const items = translations.filter(Boolean).map((text, rank) => {
    const item = element("li");
    item.append(
      element("span", text, { dir: "auto", lang: model.target }),
      element("span", scores[rank].toFixed(2), { class: "score" }),
    );
    return item;
  });
  $("#alternatives ol").replaceChildren(...items);
}

function showAttention(answer) {
  const { source, target, shares } = alignWords(answer);
  const sourceItems = source.map((word) => element("li", word, { title: word }));
  const buttons = target.map((word) => element("button", word, { title: word, "aria-pressed": false }));
  const fans = shares.map((row, t) => {
    const fan = element("g");
    row.forEach((opacity, s) => {
      if (opacity < FAINTEST_LINE) return;
      fan.append(element("line", "", { x1: 0, y1: s + 0.5, x2: 1, y2: t + 0.5, opacity }));
    });
    return fan;
  });

  function choose(chosen) {
    buttons.forEach((button, t) => button.setAttribute("aria-pressed", t === chosen));
    fans.forEach((fan, t) => fan.classList.toggle("is-dim", t !== chosen));
    sourceItems.forEach((item, s) => item.style.setProperty("--weight", shares[chosen][s]));
    const ranked = source.map((word, s) => [word, shares[chosen][s]]).sort((a, b) => b[1] - a[1]);
    const most = ranked.slice(0, 3).map(([word, share]) => `${word} ${Math.round(share * 100)}%`);
    $("#attended").textContent = `${target[chosen]} attended to: ${most.join(", ")}`;
  }

  const targetItems = buttons.map((button, t) => {
    for (const event of ["focus", "click", "mouseenter"]) button.addEventListener(event, () => choose(t));
    button.addEventListener("keydown", (event) => {
      const next = buttons[t + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
      if (next) event.preventDefault();
      next?.focus();
    });
    const item = element("li");
    item.append(button);
    return item;
  });
  const rows = Math.max(source.length, target.length, 1);
  $("#lines").setAttribute("viewBox", `0 0 1 ${rows}`);
  $("#lines").style.setProperty("--rows", rows);
  $("#lines").replaceChildren(...fans);
  $("#source-words").replaceChildren(...sourceItems);
  $("#target-words").replaceChildren(...targetItems);
  $("#attended").textContent = "";
}

async function translate(text) {
  const lines = text.toWellFormed().split("\n");
  const [first, ...others] = lines.filter((line) => line.trim());
  const [best, alternatives, attention] = await Promise.all([
    first ? predict("serving_default", lines) : [],
    first ? predict("n_best", [first]) : [],
    first ? predict("attention", [first]) : [],
  ]);
  $("#translation").textContent = best.map((line) => line.translation).join("\n");
  const isCut = best.some((line) => line.truncated);
  $("#notice").textContent = isCut ? "A line is too long, so its end is left out: break it up." : "";
  for (const [section, [answer], show] of [
    [$("#alternatives"), alternatives, showAlternatives],
    [$("#attention"), attention, showAttention],
  ]) {
    section.hidden = !answer;
    section.classList.toggle("is-partial", others.length > 0 || Boolean(answer?.truncated));
    if (answer) show(answer);
  }
}

// One request at a time, so that an old answer never replaces a newer one.
async function catchUp() {
  if ($("#translation").ariaBusy === "true") return;
  $("#translation").setAttribute("aria-busy", true);
  let text;
  do {
    text = $("#source").value;
    await translate(text).catch((error) => {
      $("#notice").textContent = error.message;
      $("#translation").textContent = "";
      $("#alternatives").hidden = $("#attention").hidden = true;
    });
  } while (text !== $("#source").value);
  $("#translation").setAttribute("aria-busy", false);
}

let timer;
$("#source").addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(catchUp, TYPING_PAUSE_MS);
});
document.title = $("#title").textContent = model.title || model.name;
$("#model").textContent = `${model.name}, served by t2t-keras`;
$("#source").lang = $("#source-words").lang = model.source ?? "";
$("#translation").lang = $("#target-words").lang = model.target ?? "";
catchUp();
