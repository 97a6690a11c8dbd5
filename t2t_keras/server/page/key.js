// The key that a server may ask for. It is kept until the tab is closed.

import { $ } from "./dom.js";

// A browser refuses to send any other character in a header.
const UNSENDABLE = /[^\x20-\x7e\xa1-\xff]/u;

const waiting = [];

export function currentKey() {
  const key = sessionStorage.getItem("key") ?? "";
  return UNSENDABLE.test(key) ? "" : key;
}

function showForm(error) {
  $("#key-form").hidden = false;
  $("#key-error").textContent = error;
  $("#key").setAttribute("aria-invalid", Boolean(error));
  $("#key").focus();
  $("#key").select();
}

// It ends once there is a key to try.
export async function askForKey(refused) {
  if (refused !== currentKey()) return;
  if ($("#key-form").hidden) showForm(refused && "The server does not know this key.");
  await new Promise((resolve) => waiting.push(resolve));
}

$("#key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const key = $("#key").value.trim();
  const [sign] = key.match(UNSENDABLE) ?? [];
  if (sign) return showForm(`A key cannot hold the sign ${sign}. Copy it again, without quotes around it.`);
  sessionStorage.setItem("key", key);
  $("#key-form").hidden = true;
  $("#source").focus();
  for (const resolve of waiting.splice(0)) resolve();
});
