// From attention between pieces to attention between words.

const WORD_START = "\u2581";

// A piece such as <0xC3> is one byte of a character.
function spell(pieces) {
  const parts = pieces.flatMap((piece) => piece.replaceAll(WORD_START, "").split(/(<0x[0-9A-F]{2}>)/));
  const bytes = parts.flatMap((part) =>
    /^<0x[0-9A-F]{2}>$/.test(part) ? [parseInt(part.slice(3, 5), 16)] : [...new TextEncoder().encode(part)],
  );
  return new TextDecoder().decode(new Uint8Array(bytes));
}

// Each word with the places of its pieces. Padding and the closing end piece are no words.
function words(padded, skipped = 0) {
  const pieces = padded.slice(0, Math.max(0, padded.findLastIndex(Boolean)));
  const groups = [];
  pieces.forEach((piece, place) => {
    if (place < skipped) return;
    // Chinese, Japanese and Thai have no spaces, so there each piece stands alone.
    const isAlone = /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(piece);
    if (!groups.length || piece.startsWith(WORD_START) || isAlone) groups.push([]);
    groups.at(-1).push(place);
  });
  return groups
    .map((places) => ({ places, text: spell(places.map((place) => pieces[place])) }))
    .filter((word) => word.text);
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

// shares[t][s] is the share of target word t's attention to words that went to source word s.
export function alignWords({ source_pieces, target_pieces, weights }) {
  const source = words(source_pieces, Number(source_pieces[0] === "[CLS]"));
  const target = words(target_pieces);
  const shares = target.map(({ places: rows }) => {
    const totals = source.map(({ places }) => sum(rows.flatMap((t) => places.map((s) => weights[t][s]))));
    const whole = sum(totals) || 1;
    return totals.map((total) => total / whole);
  });
  return { source: source.map((word) => word.text), target: target.map((word) => word.text), shares };
}
