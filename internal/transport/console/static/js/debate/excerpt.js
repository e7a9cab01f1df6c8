// Puts a quote among its neighbouring lines. The server has already found the
// place; where this cannot follow it there, the quote stands alone.

const context = 2;
const maxLineLength = 400;

// numbered lists every line of the input with its path and number: in a diff,
// those of the file that it changes.
export function numbered(documents) {
  return documents.flatMap(({ name, text }) => {
    let path, hunk;
    return text.split(/\r?\n/).map((text, i) => {
      const [sign] = text || " ";
      if (hunk && (hunk.oldLeft > 0 || hunk.newLeft > 0) && "+- ".includes(sign)) {
        const line = sign === "-" ? hunk.old : hunk.new;
        if (sign !== "+") hunk.old++, hunk.oldLeft--;
        if (sign !== "-") hunk.new++, hunk.newLeft--;
        return { path, block: hunk, line, sign, text: text.slice(1) };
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
  const squeeze = (text) => text.replace(/[\s+-]/g, "");
  const start = location && !location.documentId
    ? lines.findIndex((l) => l.path === location.path && l.line === location.line && (l.sign === "-") === Boolean(location.removed))
    : -1;
  const found = start < 0 ? [] : lines.slice(start, start + quoted.length);
  const follows = quoted.every((text, i) => found[i]?.text.length <= maxLineLength && squeeze(found[i].text).includes(squeeze(text)));
  if (!follows) return quoted.map((text, i) => ({ line: i === 0 ? location?.line : "", text, quoted: true }));

  const near = lines
    .slice(Math.max(start - context, 0), start + quoted.length + context)
    .filter((l) => l.block === found[0].block || found.includes(l));
  const indent = Math.min(...near.filter((l) => l.text.trim()).map((l) => l.text.search(/\S/)));
  const clip = (text) => (text.length > maxLineLength ? `${text.slice(0, maxLineLength)}…` : text);
  return near.map((l) => ({ ...l, text: clip(l.text.slice(indent)), quoted: found.includes(l) }));
}
