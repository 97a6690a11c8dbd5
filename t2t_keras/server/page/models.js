// The two ways to reach a model. They answer the same questions.

import { ask } from "./api.js";
import { alignWords } from "./words.js";

export const fullModel = {
  parts: (json, signal) => ask("page/parts", { json, signal }),
  translate: (json, signal) => ask("page/translate", { json, signal }),
  alternatives: (json, signal) => ask("page/alternatives", { json, signal }),
  attention: (json, signal) => ask("page/attention", { json, signal }),
};

// A line that goes on in small letters is a wrapped one.
const PARAGRAPH_END = /(\n\s*)(?![\s\p{Ll}])/u;

// A model of any kind answers under /v1, also where a proxy's name closes the other routes.
export function plainModel(name) {
  async function predict(signature_name, text, signal) {
    const json = { signature_name, instances: [text] };
    return (await ask(`v1/models/${encodeURIComponent(name)}:predict`, { json, signal })).predictions[0];
  }
  return {
    parts({ text }) {
      const pieces = text.trim().split(PARAGRAPH_END);
      const parts = pieces.filter((_, number) => number % 2 === 0);
      return { parts, gaps: ["", ...pieces.filter((_, number) => number % 2), ""] };
    },
    async translate({ text }, signal) {
      const { translation, truncated } = await predict("serving_default", text, signal);
      return { translation, flags: truncated ? ["too long, so its end is left out"] : [] };
    },
    async alternatives({ text }, signal) {
      const answer = await predict("n_best", text, signal);
      // Those of the first sentence alone could not stand for the whole part.
      return answer.truncated ? { translations: [] } : answer;
    },
    async attention({ text, translation }, signal) {
      const answer = await predict("attention", text, signal);
      // It has attention for its own best translation only.
      const agrees = answer.truncated ? translation.startsWith(answer.translation) : translation === answer.translation;
      return agrees ? { ...alignWords(answer), truncated: answer.truncated } : { source: [], target: [], shares: [] };
    },
  };
}
