// The attention of the chosen part. It is that of the translation on show, or there is none.

import { $, element } from "./dom.js";

const FAINTEST_LINE = 0.05;
const EDITING_PAUSE_MS = 200;

let shown, loading, timer;

export function showAttention(model, answer, translation) {
  const isSamePart = answer === shown?.answer;
  if (isSamePart && translation === shown?.translation) return;
  shown = { answer, translation };
  loading?.abort();
  clearTimeout(timer);
  const { signal } = (loading = new AbortController());
  draw({ source: [], target: [], shares: [] });
  $("#attention-error").textContent = "";
  if (!translation?.trim()) {
    $("#attention").hidden = true;
    return;
  }
  async function load() {
    const words = await model.attention({ ...answer.request, translation }, signal);
    draw(words);
    // A text that is only copied, such as a tag, has no attention.
    $("#attention").hidden = !words.target.length;
  }
  function failed(error) {
    if (signal.aborted) return;
    $("#attention").hidden = false;
    $("#attention-error").textContent = error.message;
  }
  timer = setTimeout(() => load().catch(failed), isSamePart ? EDITING_PAUSE_MS : 0);
}

function draw({ source, target, shares, truncated }) {
  const sourceItems = source.map((word) => element("li", word, { title: word }));
  const buttons = target.map((word) => element("button", word, { title: word, "aria-pressed": false }));
  // Tab stops at one word, and the arrow keys go through the others.
  buttons.forEach((button, t) => (button.tabIndex = t ? -1 : 0));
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
    const finding = ranked[0]?.[1] ? `attended to: ${most.join(", ")}` : "was copied.";
    $("#attended").textContent = `${target[chosen]} ${finding}`;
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
  // An empty picture keeps its height, so that the page does not jump while the next one loads.
  if (target.length) {
    const rows = Math.max(source.length, target.length);
    $("#lines").setAttribute("viewBox", `0 0 1 ${rows}`);
    $("#lines").style.setProperty("--rows", rows);
  }
  $("#lines").replaceChildren(...fans);
  $("#source-words").replaceChildren(...sourceItems);
  $("#target-words").replaceChildren(...targetItems);
  $("#attended").textContent = "";
  $("#truncated").hidden = !truncated;
}
