// A glossary's terms as lines of text, and what the user has changed in them.

// A term that holds the sign itself is parted from its translation by a tab.
export const linesOf = (terms) => [...terms].map((pair) => pair.join(pair[0].includes("=") ? "\t" : " = ")).join("\n");

function termsIn(text) {
  const terms = new Map();
  text.split("\n").forEach((typed, index) => {
    const line = typed.trim();
    if (!line) return;
    const at = line.indexOf(line.includes("\t") ? "\t" : "=");
    const [term, translation] = [line.slice(0, at).trim(), line.slice(at + 1).trim()];
    if (at < 0 || !term || !translation) {
      throw new Error(`Line ${index + 1} needs a term and its translation, as in: invoice = Rechnung`);
    }
    if (terms.has(term)) throw new Error(`Line ${index + 1} has ${term} a second time. Keep one of the two.`);
    terms.set(term, translation);
  });
  return terms;
}

// Each is [term, old translation, new translation], with null for none.
export function changesIn(text, storedTerms) {
  const [stored, typed] = [new Map(storedTerms), termsIn(text)];
  const terms = new Set([...stored.keys(), ...typed.keys()]);
  const all = [...terms].map((term) => [term, stored.get(term) ?? null, typed.get(term) ?? null]);
  return all.filter(([, old, translation]) => old !== translation);
}

export function withChanges(storedTerms, changes) {
  const terms = new Map(storedTerms);
  for (const [term, , translation] of changes) {
    if (translation === null) terms.delete(term);
    else terms.set(term, translation);
  }
  return terms;
}
