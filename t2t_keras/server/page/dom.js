// Text reaches the page only through textContent, so it stays text.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, text = "", attributes = {}) {
  const isDrawn = tag === "g" || tag === "line";
  const made = isDrawn ? document.createElementNS($("#lines").namespaceURI, tag) : document.createElement(tag);
  made.textContent = text;
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

export function report(selector, message, hasFailed = false) {
  $(selector).textContent = message;
  $(selector).classList.toggle("has-failed", hasFailed);
}

// It makes a listener of some work, whose failure then shows in this element.
export const reportingTo = (selector) => (work) => async (event) => {
  event?.preventDefault();
  report(selector, "");
  await work().catch((error) => {
    // Only newer work aborts it, and that reports for itself.
    if (error.name !== "AbortError") report(selector, error.message, true);
  });
};
