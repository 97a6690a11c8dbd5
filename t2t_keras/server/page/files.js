// Files that are chosen or dropped come back translated, one after the other.

import { ask, send } from "./api.js";
import { languages } from "./directions.js";
import { $, element } from "./dom.js";
import { glossaryId, listGlossaries } from "./glossary.js";

let queue = Promise.resolve();

async function translated(file, settings, signal) {
  // Read first, or a folder would look like a server that does not answer.
  const content = await file.arrayBuffer().catch(() => {
    throw new Error("It cannot be read. If it is a folder, drop the files that are in it.");
  });
  const body = new FormData();
  body.append("file", new Blob([content]), file.name);
  for (const [name, value] of Object.entries(settings)) body.append(name, value);
  const { translatedFileUrl, checks } = await ask("translate_file", { method: "POST", body, signal });
  // Relative, as a proxy may offer the server under another address.
  const path = translatedFileUrl.slice(translatedFileUrl.lastIndexOf("download_file/"));
  // Fetched at once, as the server keeps it only for a while.
  return { href: URL.createObjectURL(await send(path, { signal })), checks };
}

async function translateInto(status, file, settings, signal) {
  const started = Date.now();
  function showTime() {
    status.textContent = `Translating ${file.name}, ${Math.round((Date.now() - started) / 1000)} s`;
  }
  const [clock, bar] = [setInterval(showTime, 1000), element("progress", "", { "aria-label": file.name })];
  showTime();
  status.after(bar);
  try {
    const { href, checks } = await translated(file, settings, signal);
    const download = file.name.replace(/\.pot$/, ".po");
    const link = element("a", `Download the translation of ${file.name}`, { href, download });
    status.replaceChildren(link, ...checks.map((line) => element("p", line, { class: "error" })));
    link.click();
  } catch (error) {
    status.replaceChildren(element("p", `${file.name} is not translated. ${error.message}`, { class: "error" }));
    if (error.status === 404 && settings.glossary_id) listGlossaries();
  }
  clearInterval(clock);
  bar.remove();
}

function enqueue(files) {
  const settings = { ...languages(), glossary_id: glossaryId() };
  for (const file of files) {
    const [item, removed] = [element("li"), new AbortController()];
    const status = element("div", `${file.name} is waiting for its turn`);
    const remove = element("button", "✕", { title: "Remove", "aria-label": `Remove ${file.name}` });
    remove.addEventListener("click", () => {
      removed.abort();
      item.remove();
    });
    item.append(status, remove);
    $("#files").append(item);
    queue = queue.then(() => removed.signal.aborted || translateInto(status, file, settings, removed.signal));
  }
  $("#files").lastChild?.scrollIntoView({ block: "nearest" });
}

export function offerFiles() {
  $("#choose-files").addEventListener("click", () => $("#file").click());
  $("#file").addEventListener("change", ({ target }) => {
    enqueue(target.files);
    target.value = "";
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("is-dropping", type === "dragover");
      if (type === "drop") enqueue(event.dataTransfer.files);
    });
  }
}
