// The key that a server may ask for. It is kept until the tab is closed.

import { $ } from "./dom.js";

// A browser refuses to send any other character in a header.
const UNSENDABLE = /[^\x20-\x7e\xa1-\xff]/u;

const waiting = [];

export function currentKey() {
  const key = sessionStorage.getItem("key") ?? "";
  return UNSENDABLE.test(key) ? "" : key;
}

// It never takes the focus, or what the user is typing would go into the key.
function showForm(error) {
  $("#key-form").hidden = false;
  $("#key-error").textContent = error;
  $("#key").setAttribute("aria-invalid", Boolean(error));
  if (document.activeElement === $("#key")) $("#key").select();
}

// It ends once there is a key to try.
export async function askForKey(refused) {
  if (refused !== currentKey()) return;
  if (!waiting.length) showForm(refused && "The server does not know this key.");
  await new Promise((resolve) => waiting.push(resolve));
}

export function acceptKey(key) {
  if (!key || waiting.length) return;
  if ($("#key-form").contains(document.activeElement)) $("#source").focus();
  $("#key-form").hidden = true;
}

$("#key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const key = $("#key").value.trim();
  const [sign] = key.match(UNSENDABLE) ?? [];
  if (sign) return showForm(`A key cannot hold the sign ${sign}. Copy it again, without quotes around it.`);
  sessionStorage.setItem("key", key);
  showForm("");
  for (const resolve of waiting.splice(0)) resolve();
});
