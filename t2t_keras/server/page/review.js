// How sure the translation of one part is and why, with the box in which it is corrected.

import { $, element } from "./dom.js";

const ORIGINS = {
  memory: "taken from the memory",
  guided: "guided by the memory",
  model: "by the model alone",
  source: "nothing to translate",
};

// Rounded down, so that only a sure text has 100.
const percent = ({ confidence }) => `${Math.floor(confidence * 100)}%`;

export function offerParts(answers, chosen) {
  const options = answers.map(([text, answer]) =>
    element("option", `${percent(answer)}: ${text.slice(0, 60)}`, { value: text }),
  );
  $("#part").replaceChildren(...options);
  $("#part").value = chosen;
  $("#part").hidden = options.length < 2;
}

export function showReview(answer, shown) {
  $("#review").hidden = !answer?.origin;
  if ($("#review").hidden) return;
  const { translation, origin, flags, doubts, nearest } = answer;
  const isEdited = shown !== translation;
  const reasons = [...flags, ...doubts].join("; ");
  $("#confidence").value = answer.confidence;
  $("#judgement").textContent = `Confidence ${isEdited ? "before your edit " : ""}${percent(answer)}, ${ORIGINS[origin]}`;
  $("#doubts").textContent = reasons && `Why to check it: ${reasons}.`;
  $("#nearest").hidden = !nearest;
  if (nearest) {
    const marked = nearest.differences.map(([kind, text]) => (kind === "same" ? text : element(kind, text)));
    $("#nearest-source").replaceChildren(...marked);
    $("#nearest-translation").textContent = nearest.translation;
  }
  // Setting the same text again would move the caret.
  if ($("#correction").value !== shown) $("#correction").value = shown;
  $("#unsaved").hidden = !isEdited;
}
