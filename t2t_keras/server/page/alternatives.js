// The other translations of the chosen part.

import { $, element } from "./dom.js";

let shown, loading;

function itemOf(text, score) {
  const item = element("li");
  item.append(
    element("span", text, { dir: "auto", lang: $("#translation").lang }),
    element("span", score.toFixed(2), { class: "score" }),
    element("button", "Take", { value: text, "aria-label": `Take ${text}` }),
  );
  return item;
}

function markTaken() {
  for (const button of $("#alternatives").querySelectorAll("button")) {
    const isTaken = button.value === shown.translation;
    button.setAttribute("aria-pressed", isTaken);
    button.textContent = isTaken ? "In use" : "Take";
  }
}

function fill(items, error = "") {
  $("#alternatives ol").replaceChildren(...items);
  $("#alternatives-error").textContent = error;
  $("#alternatives").hidden = items.length < 2 && !error;
  markTaken();
}

export async function showAlternatives(model, answer, translation) {
  const isSamePart = answer === shown?.answer;
  shown = { answer, translation };
  if (isSamePart) return markTaken();
  loading?.abort();
  const { signal } = (loading = new AbortController());
  fill([]);
  if (!answer) return;
  try {
    const { translations, scores } = await model.alternatives(answer.request, signal);
    fill(translations.filter(Boolean).map((text, rank) => itemOf(text, scores[rank])));
  } catch (error) {
    if (!signal.aborted) fill([], error.message);
  }
}

export function offerAlternatives(onTake) {
  $("#alternatives").addEventListener("click", ({ target }) => target.matches("button") && onTake(target.value));
}
