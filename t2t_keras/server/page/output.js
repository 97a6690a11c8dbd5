// The translation, with what to check in it, how far it has come, and the button that copies it.

import { $, element } from "./dom.js";

export const wholeTranslation = () => ($("#copy").disabled ? "" : $("#translation").textContent);

function spanOf({ translation, flags, isChosen }, number) {
  const span = element("span", translation ?? "", { "data-number": number });
  span.classList.toggle("is-waiting", translation === undefined);
  span.classList.toggle("is-flagged", flags.length > 0);
  span.classList.toggle("is-chosen", isChosen);
  return span;
}

function showProgress(done, total, isWorking) {
  $("#progress").hidden = !isWorking;
  const isCounted = total > 1 && done < total;
  if (isCounted) Object.assign($("#progress progress"), { max: total, value: done });
  else $("#progress progress").removeAttribute("value");
  const count = `${done.toLocaleString("en")} of ${total.toLocaleString("en")} parts`;
  $("#progress span").textContent = isCounted ? count : "Translating…";
}

// A part has no `translation` until its first answer, and is not `isDone` while it waits for a newer one.
export function showOutput({ gaps, parts, isWhole, error }) {
  // One mark stands for all the parts that are still to come.
  const shown = parts.slice(0, parts.findLastIndex((part) => part.translation !== undefined) + 2);
  const nodes = shown.flatMap((part, number) => [gaps[number], spanOf(part, number)]);
  $("#translation").replaceChildren(...nodes, isWhole ? gaps.at(-1) : "");
  $("#translation").setAttribute("aria-busy", !isWhole);
  const notes = shown.flatMap(({ translation, flags }) => flags.map((flag) => `${flag}: ${translation.slice(0, 40)}`));
  $("#flags").replaceChildren(...notes.map((note) => element("li", `To check, ${note}`)));
  showProgress(parts.filter((part) => part.isDone).length, parts.length, !isWhole && !error);
  $("#notice").textContent = error;
  $("#retry").hidden = !error;
  $("#copy").disabled = !isWhole || !$("#translation").textContent.trim();
  $("#copied").textContent = "";
}

// Inside the box only, so that the page stays where it is.
export function scrollToChosen() {
  const [box, part] = [$("#translation"), $("#translation .is-chosen")];
  const isInSight = !part || (part.offsetTop >= box.scrollTop && part.offsetTop < box.scrollTop + box.clientHeight);
  if (!isInSight) box.scrollTop = part.offsetTop;
}

async function copy() {
  try {
    await navigator.clipboard.writeText(wholeTranslation());
    $("#copied").textContent = "Copied.";
  } catch {
    // The clipboard is closed to a page that comes over plain HTTP from another machine.
    getSelection().selectAllChildren($("#translation"));
    $("#copied").textContent = "Press Ctrl-C.";
  }
}

export function offerOutput(onChoose) {
  $("#copy").addEventListener("click", copy);
  $("#translation").addEventListener("click", ({ target }) => {
    // Not at the end of a drag, as that selects a text to copy.
    if (target.dataset.number && getSelection().isCollapsed) onChoose(Number(target.dataset.number));
  });
}
