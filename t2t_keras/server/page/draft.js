// A glossary as it is being edited. Only its changes are saved, so other people's terms stay.

import { ask, send } from "./api.js";
import { changesIn, linesOf, withChanges } from "./terms.js";

const CONFLICT = 409;

export class Draft {
  name = "";
  text = "";
  stored = { name: "", terms: [] };
  isBusy = false;
  // By this the server knows a new glossary that is sent twice.
  token = crypto.getRandomValues(new Uint32Array(4)).join("-");

  // A new glossary has no id.
  constructor(direction, id) {
    Object.assign(this, { direction, id });
  }

  get isChanged() {
    return this.name !== this.stored.name || this.text !== linesOf(this.stored.terms);
  }

  // The user's changes are kept, on top of what the server has.
  #takeOver(stored) {
    const changes = changesIn(this.text, this.stored.terms);
    if (this.name === this.stored.name) this.name = stored.name;
    Object.assign(this, { id: stored.id, stored, text: linesOf(withChanges(stored.terms, changes)) });
  }

  async load() {
    this.#takeOver(await ask(`page/glossaries/${this.id}?${new URLSearchParams(this.direction)}`));
  }

  async save() {
    const json = { ...this.direction, token: this.token, changes: changesIn(this.text, this.stored.terms) };
    if (this.name !== this.stored.name) json.name = this.name;
    const [method, path] = this.id ? ["PATCH", `page/glossaries/${this.id}`] : ["POST", "page/glossaries"];
    try {
      this.#takeOver(await ask(path, { method, json }));
    } catch (error) {
      if (error.status === CONFLICT && this.id) await this.load();
      throw error;
    }
  }

  async delete() {
    await send(`v3/glossaries/${this.id}`, { method: "DELETE" }).catch((error) => {
      if (error.status !== 404) throw error;
    });
  }
}
