// A file that is chosen or dropped comes back translated.

import { ask } from "./api.js";
import { direction } from "./directions.js";
import { $, element } from "./dom.js";
import { glossaryId } from "./glossary.js";

let running;

async function translateFile(file) {
  running?.abort();
  const { signal } = (running = new AbortController());
  const body = new FormData();
  const { source, target } = direction();
  const fields = { file, source: source || "auto", target: target || "und", glossary_id: glossaryId() };
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  $("#file-status").textContent = `Translating ${file.name}…`;
  $("#file-flags").replaceChildren();
  try {
    const { translatedFileUrl, checks } = await ask("translate_file", { method: "POST", body, signal });
    // Relative, as a proxy may offer the server under another address.
    const href = translatedFileUrl.slice(translatedFileUrl.lastIndexOf("download_file/"));
    const link = element("a", `Download the translation of ${file.name}`, { href, download: "" });
    $("#file-status").replaceChildren(link);
    $("#file-flags").replaceChildren(...checks.map((line) => element("li", line)));
    link.click();
  } catch (error) {
    if (!signal.aborted) $("#file-status").textContent = error.message;
  }
}

export function offerFiles() {
  $("#file").addEventListener("change", ({ target }) => {
    if (target.files.length) translateFile(target.files[0]);
    target.value = "";
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("is-dropping", type === "dragover");
      if (type !== "drop") return;
      $("#file-status").scrollIntoView({ block: "nearest" });
      translateFile(event.dataTransfer.files[0]);
    });
  }
}
