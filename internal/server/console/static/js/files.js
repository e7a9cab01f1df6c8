// Turns what a person pastes or attaches into a debate's inputData.

const maxBytes = 8 * 2 ** 20;

export async function readText(file) {
  if (file.size > maxBytes) throw new Error(`${file.name} is over the limit of 8 MiB. Add it to a corpus instead.`);
  const data = new Uint8Array(await file.arrayBuffer());
  // PowerShell saves `git diff > file` as UTF-16.
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[data.slice(0, 2).join()] ?? "utf-8";
  let text;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(data);
  } catch {
    // Refused below.
  }
  if (text === undefined || text.includes("\0") || text.startsWith("%PDF-")) {
    throw new Error(`${file.name} is not UTF-8 text. A PDF can be added to a corpus.`);
  }
  if (!text.trim()) throw new Error(`${file.name} is empty.`);
  return { name: file.name, size: file.size, text };
}

const isDiff = (text) => /^diff --git |^--- .*\r?\n\+\+\+ .*\r?\n@@ /m.test(text);

export function inputData(pasted, files) {
  const pieces = [{ name: "pasted text", text: pasted }, ...files].filter(({ text }) => text.trim());
  const diff = pieces.find(({ text }) => isDiff(text));
  const named = pieces.map((piece) => [piece === diff && !files.some(({ name }) => name === "diff") ? "diff" : piece.name, piece.text]);
  return named.length ? Object.fromEntries(named) : undefined;
}
