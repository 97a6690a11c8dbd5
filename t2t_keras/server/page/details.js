// The alternatives and the attention of the chosen part.

import { $, element } from "./dom.js";
import { alignWords } from "./words.js";

const FAINTEST_LINE = 0.05;

export function showDetails(answer, isPartial = false) {
  for (const [section, show] of [
    [$("#alternatives"), showAlternatives],
    [$("#attention"), showAttention],
  ]) {
    section.hidden = !answer;
    section.classList.toggle("is-partial", isPartial || Boolean(answer?.truncated));
    if (answer) show(answer);
  }
  // A text that is only copied, such as a tag, has no attention.
  if (answer && !answer.weights.length) $("#attention").hidden = true;
}

function showAlternatives({ translations, scores }) {
  const items = translations.filter(Boolean).map((text, rank) => {
    const item = element("li");
    item.append(
      element("span", text, { dir: "auto", lang: $("#translation").lang }),
      element("span", scores[rank].toFixed(2), { class: "score" }),
      element("button", "Take", { value: text, "aria-label": `Take ${text}` }),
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
