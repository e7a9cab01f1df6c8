// Puts a quote among its neighbouring lines. The server has already found the
// place; where this cannot follow it there, the quote stands alone.

const context = 2;
const maxLineLength = 400;
// The server puts this line between lines that were quoted apart.
const gap = "…";

// numbered lists every line of the input with its path and number: in a diff,
// those of the file that it changes. A removed line shows its old number, and its
// newLine is that of the line that stands in its place.
export function numbered(documents) {
  return documents.flatMap(({ name, text }) => {
    let path, hunk;
    return text.split(/\r?\n/).map((text, i) => {
      const [sign] = text || " ";
      if (hunk && (hunk.oldLeft > 0 || hunk.newLeft > 0) && "+- ".includes(sign)) {
        const [line, newLine] = [sign === "-" ? hunk.old : hunk.new, hunk.new];
        if (sign !== "+") hunk.old++, hunk.oldLeft--;
        if (sign !== "-") hunk.new++, hunk.newLeft--;
        return { path, block: hunk, line, newLine, sign, text: text.slice(1) };
      }
      path = text.match(/^(?:---|\+\+\+) (?!\/dev\/null)(?:[ab]\/)?([^\t]+)/)?.[1] ?? path;
      const range = text.match(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/);
      if (range) hunk = { old: +range[1], oldLeft: +(range[2] ?? 1), new: +range[3], newLeft: +(range[4] ?? 1) };
      return { path: name, block: name, line: i + 1, text };
    });
  });
}

export function excerpt(lines, { quote, location }) {
  const quoted = quote.replace(/^(\r?\n)+|\s+$/g, "").split(/\r?\n/);
  const found = location && !location.documentId && locate(lines, quoted, location);
  if (!found) return quoted.map((text, i) => ({ line: i === 0 ? (location?.oldLine ?? location?.line) : "", text, quoted: true }));

  const around = (at) => Array.from({ length: 2 * context + 1 }, (_, i) => at - context + i).filter((i) => lines[i]?.block === lines[at].block);
  const near = [...new Set(found.flatMap(around))].sort((a, b) => a - b);
  const indent = Math.min(...near.filter((i) => lines[i].text.trim()).map((i) => lines[i].text.search(/\S/)));
  const clip = (text) => (text.length > maxLineLength ? `${text.slice(0, maxLineLength)}…` : text);
  return near.flatMap((at, i) => {
    const row = { ...lines[at], text: clip(lines[at].text.slice(indent)), quoted: found.includes(at) };
    return i > 0 && at > near[i - 1] + 1 ? [{ text: gap }, row] : [row];
  });
}

// locate gives the index of each quoted line. A series of patches can have one
// place more than once, so each is tried.
function locate(lines, quoted, location) {
  for (const [start, line] of lines.entries()) {
    const found = standsAt(line, location) && follow(lines, start, quoted);
    if (found) return found;
  }
}

function standsAt(l, { path, line, oldLine, removed }) {
  if (l.path !== path) return false;
  if (!removed) return l.sign !== "-" && l.line === line;
  // A verdict that the first engine stored has no oldLine.
  return l.sign === "-" && (oldLine ? l.line === oldLine : Math.max(l.newLine, 1) === (line || 1));
}

// follow matches the quoted lines from a start. It passes over changed lines, since a quote
// may be of one side of a diff, and after a gap over any line.
function follow(lines, start, quoted) {
  const squeeze = (text) => text.replace(/[\s+-]/g, "");
  const holds = (l, text) => l?.text.length <= maxLineLength && squeeze(l.text).includes(squeeze(text));
  const found = [];
  let at = start;
  for (const [i, text] of quoted.entries()) {
    if (i > 0 && text === gap) continue;
    const passes = (l) => i > 0 && l && (quoted[i - 1] === gap || l.sign === "+" || l.sign === "-" || !l.text.trim());
    while (!holds(lines[at], text) && passes(lines[at])) at++;
    if (!holds(lines[at], text) || lines[at].path !== lines[start].path) return null;
    found.push(at++);
  }
  return found;
}
