// Starting the page with what its server offers.

import { ask } from "./api.js";
import { listCorrections, offerCorrections } from "./corrections.js";
import { offerDirections } from "./directions.js";
import { $, reportingTo } from "./dom.js";
import { offerFiles } from "./files.js";
import { offerGlossaries, recallGlossary } from "./glossary.js";
import { fullModel, plainModel } from "./models.js";
import { offerTranslation, translateAgain, translateInNewDirection } from "./translation.js";

// A proxy may let only /v1 through.
function noneIfClosed(error) {
  if ([403, 404].includes(error.status)) return [];
  throw error;
}

function listStored() {
  recallGlossary();
  listCorrections();
}

async function start() {
  const about = await ask("model.json");
  const directions = await ask("page/directions").catch(noneIfClosed);
  document.title = $("#title").textContent = about.title || about.name;
  $("#model").textContent = `${about.name}, served by t2t-keras`;
  if (!directions.length) {
    for (const tool of document.querySelectorAll(".tool")) tool.hidden = true;
    return offerTranslation(plainModel(about.name));
  }
  offerDirections(directions, () => {
    listStored();
    translateInNewDirection();
  });
  offerGlossaries(translateAgain);
  offerCorrections(translateAgain);
  offerFiles();
  listStored();
  offerTranslation(fullModel);
}

reportingTo("#notice")(start)();
