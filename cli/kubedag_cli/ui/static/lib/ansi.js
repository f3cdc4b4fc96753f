// A line of terminal output as a terminal would leave it: runs of text, each with its style.

const NAMES = ["grey", "red", "green", "amber", "blue", "violet", "teal", "text"];
// Colours and cursor moves, titles and links, other escapes, a sequence that is cut off, and single controls.
const CONTROL = /\x1b\[([0-?]*)[ -/]*([@-~]|$)|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|[\x00-\x08\x0b-\x1f\x7f]/g;
const SWITCHES = {
  1: { fontWeight: 700 },
  2: { opacity: 0.7 },
  3: { fontStyle: "italic" },
  4: { textDecoration: "underline" },
  22: { fontWeight: null, opacity: null },
  23: { fontStyle: null },
  24: { textDecoration: null },
  39: { color: null },
  49: { background: null },
};

function palette(number) {
  if (number < 16) return `var(--${NAMES[number % 8]})`;
  const level = (step) => (step % 6 ? 55 + 40 * (step % 6) : 0);
  const cube = number - 16;
  return rgb(cube < 216 ? [Math.floor(cube / 36), Math.floor(cube / 6), cube].map(level) : Array(3).fill(10 * cube - 2152));
}

// Programs choose colours for a background that they cannot see, so each is drawn towards the page's own text.
const rgb = (parts) => `color-mix(in srgb, rgb(${parts.join(" ")}) 60%, var(--text))`;

function restyled(style, codes) {
  for (const rest = codes.slice(0, 200).split(/[;:]/).map(Number); rest.length; ) {
    const code = rest.shift();
    const [tens, unit] = [Math.floor(code / 10), code % 10];
    if (code === 0) style = null;
    else if (SWITCHES[code]) style = { ...style, ...SWITCHES[code] };
    else if ([3, 4, 9, 10].includes(tens)) {
      const colour = unit < 8 ? palette(unit) : rest.shift() === 5 ? palette(rest.shift()) : rgb(rest.splice(0, 3));
      style = { ...style, ...(tens % 3 ? { background: `color-mix(in srgb, ${colour} 22%, transparent)` } : { color: colour }) };
    }
  }
  return style;
}

/** Gives the runs as `[text, style]`, and the style that the next line starts in. */
export function styled(line, style) {
  let runs = [];
  let returned = false;
  let at = 0;
  function write(text) {
    if (!text) return;
    // A progress bar draws over itself, and only its last state is of interest.
    if (returned) [runs, returned] = [[], false];
    if (runs.length && runs.at(-1)[1] === style) runs.at(-1)[0] += text;
    else runs.push([text, style]);
  }
  for (const { 0: found, 1: codes, 2: command, index } of line.matchAll(CONTROL)) {
    write(line.slice(at, index));
    at = index + found.length;
    if (command === "m") style = restyled(style, codes);
    else if (found === "\r" || command === "G") returned = true;
    else if (found === "\b" && runs.length) runs.at(-1)[0] = runs.at(-1)[0].slice(0, -1);
    else if (!"\x07\b\x1b".includes(found[0])) write(String.fromCharCode(0x2400 + Math.min(found.charCodeAt(0), 0x21)));
  }
  write(line.slice(at));
  return [runs, style];
}
