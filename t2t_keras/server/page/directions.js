// Choosing and swapping the direction.

import { recall, remember } from "./choices.js";
import { $, element } from "./dom.js";
import { wholeTranslation } from "./output.js";

let directions = [];

const has = (source, target) => directions.some((each) => each.source === source && each.target === target);

export const direction = () => ({ source: $("#from").value, target: $("#into").value });

// As LibreTranslate's routes want them, which take no empty language.
export const languages = () => ({ source: direction().source || "auto", target: direction().target || "und" });

function fill(select, side, offered, wanted) {
  const names = new Map(offered.map((each) => [each[side], each[`${side}_name`]]));
  select.replaceChildren(...[...names].map(([value, name]) => element("option", name, { value })));
  if (names.has(wanted)) select.value = wanted;
}

function choose(source, target) {
  fill($("#from"), "source", directions, source);
  const reachable = directions.filter((each) => each.source === $("#from").value);
  fill($("#into"), "target", reachable, target);
  const chosen = reachable.find((each) => each.target === $("#into").value);
  $("#swap").disabled = !has(chosen.target, chosen.source) || !chosen.source;
  if (chosen.source && chosen.target) {
    document.title = $("#title").textContent = `${chosen.source_name} to ${chosen.target_name}`;
  }
  $("#model").textContent = `${chosen.model}, served by t2t-keras`;
  $("#source").lang = $("#source-words").lang = chosen.source;
  $("#translation").lang = $("#correction").lang = $("#target-words").lang = chosen.target;
  remember("source", chosen.source);
  remember("target", chosen.target);
}

export function offerDirections(offered, onChange) {
  directions = offered;
  choose(recall("source"), recall("target"));
  for (const select of [$("#from"), $("#into")]) {
    select.addEventListener("change", () => {
      choose($("#from").value, $("#into").value);
      onChange();
    });
  }
  $("#swap").addEventListener("click", () => {
    $("#source").value = wholeTranslation() || $("#source").value;
    choose($("#into").value, $("#from").value);
    onChange();
  });
}
