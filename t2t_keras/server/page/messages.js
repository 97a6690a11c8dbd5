// What went wrong, in words for someone who has the page and no command line.

export const NO_ANSWER = 0;

// Undefined if waiting will not help. A 503 with a reason is the server's own, as for lack of memory.
export function whyWaiting(status, reason) {
  if (status === 429) return "The server is busy.";
  if ([NO_ANSWER, 502, 503].includes(status) && !reason) return "The server does not answer.";
}

export const NOT_OURS = "Something else answered in place of the server, perhaps to have you sign in. Load the page again.";

const ASK = "Ask whoever runs the server.";
const OPTION = /(?<![\w-])--[a-z]/;

const BY_STATUS = {
  [NO_ANSWER]: "The server broke off the upload. The file may be too large for it.",
  413: "This is too large for the server. Split it, and send the parts one by one.",
  504: "The server took too long. Try again, or send less at once.",
};

// The server words its fixes for its operator, so the one that needs an option is left out.
function withoutOptions(reason) {
  const at = reason.search(OPTION);
  if (at < 0) return reason;
  const [, kept, joint] = reason.slice(0, at).match(/^(.*)(, or |: |\. )/s) ?? [];
  if (!kept) return `The server cannot do this as it is set up. ${ASK}`;
  return joint === ", or " ? `${kept}.` : `${kept}. ${ASK}`;
}

export function plainMessage(status, reason) {
  if (status in BY_STATUS) return BY_STATUS[status];
  if (typeof reason !== "string") return `The server could not do this (error ${status}). If that goes on, ask whoever runs it.`;
  if (reason === "Glossary not found.") return "The glossary has been deleted.";
  // A glossary's terms are quoted in a conflict, and may look like options.
  if (status === 409) return reason;
  return withoutOptions(reason).replace(/^Invalid request: (.)/, (_, letter) => letter.toUpperCase());
}
