// Where a try's failure is: in its traceback, in the user's code, and in its log.

const FRAME = /^[ |]*File "(.*)", line (\d+)/;

function isFrame(text, origin) {
  const [, file, line] = text.match(FRAME) ?? [];
  return Boolean(file) && `${file}:${line}`.endsWith(`/${origin}`);
}

/** The user's own frame as `{file, line, code}`, if the traceback has one. */
export function ownFrame({ origin, traceback }) {
  if (!origin) return null;
  const [, file, line] = origin.match(/^(.*):(\d+)$/s) ?? [];
  const lines = traceback.split("\n");
  const at = lines.findLastIndex((text) => isFrame(text, origin));
  const next = at < 0 ? "" : (lines[at + 1] ?? "");
  return file && { file, line, code: /^[ |]{4}/.test(next) && !FRAME.test(next) ? next.replace(/^[ |]+/, "") : "" };
}

/** The positions among a log's lines of the error and of the user's frame before it, or -1. */
export function failingLines(lines, { error, origin, traceback }) {
  const traced = traceback.split("\n");
  const raised = traced.slice(traced.findLastIndex((text) => FRAME.test(text)) + 1).find((text) => /^\S/.test(text));
  // A long message is cut in the traceback, and an error that was never raised has none.
  let at = raised ? lines.findLastIndex(({ text }) => text.startsWith(raised.slice(0, 200))) : -1;
  if (at < 0 && error) at = lines.findLastIndex(({ text }) => text.includes(error.slice(0, 80)));
  const frame = origin ? lines.findLastIndex(({ text }, position) => position < at && isFrame(text, origin)) : -1;
  return { error: at, frame };
}
