// Times and numbers as text. A time is an ISO string or Unix seconds.

export const seconds = (time) => (typeof time === "number" ? time : Date.parse(time) / 1000);
export const count = (number) => number.toLocaleString("en-US");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function duration(span) {
  if (span < 0.9995) return `${Math.max(0, Math.round(span * 1000))} ms`;
  if (span < 9.95) return `${Number(span.toFixed(1))} s`;
  const whole = Math.round(span);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  const minutes = Math.floor(whole / 60);
  if (whole < 86400) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${Math.floor(minutes / 1440)} d ${Math.floor(minutes / 60) % 24} h`;
}

export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log2(size || 1) / 10));
  return power ? `${(size / 1024 ** power).toFixed(1)} ${"KMGT"[power - 1]}iB` : `${size} B`;
}

/** In UTC, as schedules, logs and the command line give it. */
export const utc = (time) => new Date(seconds(time) * 1000).toISOString().slice(0, 19).replace("T", " ");
export const localTime = (time) => new Date(seconds(time) * 1000).toLocaleString(undefined, { timeZoneName: "short" });

export function relative(time, now = Date.now() / 1000) {
  const ahead = seconds(time) - now;
  const span = Math.abs(ahead);
  if (span < 5) return "now";
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]].find(([size]) => span >= size);
  const text = `${count(Math.floor(span / size))} ${unit}`;
  return ahead > 0 ? `in ${text}` : `${text} ago`;
}

/** The controller's reason either goes on from the verb, or is a clause of its own. */
export const waits = (reason) => `waits${/^(for|until) /.test(reason) ? "" : ":"} ${reason}`;
