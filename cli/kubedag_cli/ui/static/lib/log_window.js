// The part of a log that the page holds. It grows at either end, and then gives up as much at the other.
import { styled } from "./ansi.js";
import { request } from "./api.js";

const MOST_LINES = 2400;
const MOST_BYTES = 512 * 1024;
const NEWLINE = 10;

export class LogWindow {
  #spans = [];
  // Counts bytes from an arbitrary place, so that a line keeps its key while the window moves.
  #origin = 0;
  atStart = false;
  atEnd = false;
  /** Whether the attempts so far will write no more. */
  complete = false;
  /** Each is `{key, text, runs, partial}`. */
  lines = [];

  constructor(path, query, signal) {
    this.ask = async (place) => {
      const reply = await request(path, { ...query, ...place }, { signal });
      const [start, end, more, complete] = JSON.parse(reply.headers.get("X-Kubedag-Span"));
      const data = new Uint8Array(await reply.arrayBuffer());
      return { data, start, end, more, complete, lines: data.reduce((sum, byte) => sum + (byte === NEWLINE), 0) };
    };
  }

  get isHalfFull() {
    return this.#fill > 0.5;
  }

  get #fill() {
    const sum = (measure) => this.#spans.reduce((sum, span) => sum + measure(span), 0);
    return Math.max(sum((span) => span.lines) / MOST_LINES, sum((span) => span.data.length) / MOST_BYTES);
  }

  async toEnd() {
    const span = await this.ask({});
    this.#restart(span, { atStart: !span.more, atEnd: true });
  }

  async toStart() {
    const span = await this.ask({ after: "0.0.0" });
    this.#restart(span, { atStart: true, atEnd: !span.more });
  }

  async earlier() {
    const span = await this.ask({ before: this.#spans[0].start });
    this.#spans.unshift(span);
    this.#origin -= span.data.length;
    this.atStart = !span.more;
    while (this.#fill > 1) {
      this.#spans.pop();
      this.atEnd = false;
    }
    this.#split();
  }

  async later() {
    const span = await this.ask({ after: this.#spans.at(-1).end });
    const changed = span.data.length || span.complete !== this.complete || this.atEnd === span.more;
    if (span.data.length) this.#spans.push(span);
    else this.#spans.at(-1).end = span.end;
    Object.assign(this, { atEnd: !span.more, complete: span.complete });
    while (this.#fill > 1) {
      this.#origin += this.#spans.shift().data.length;
      this.atStart = false;
    }
    if (changed) this.#split();
  }

  #restart(span, ends) {
    this.#spans = [span];
    this.#origin += 2 ** 32;
    Object.assign(this, ends, { complete: span.complete });
    this.#split();
  }

  /** The bytes are joined first, since a span may end anywhere: in a line, an escape or a character. */
  #split() {
    const data = new Uint8Array(this.#spans.reduce((sum, span) => sum + span.data.length, 0));
    this.#spans.reduce((at, span) => (data.set(span.data, at), at + span.data.length), 0);
    const known = new Map(this.lines.map((line) => [line.key, line]));
    const decoder = new TextDecoder();
    let [at, style] = [0, null];
    while (!this.atStart && at < 3 && data[at] >> 6 === 0b10) at++;
    this.lines = [];
    while (at < data.length) {
      const newline = data.indexOf(NEWLINE, at);
      const end = newline < 0 ? data.length : newline;
      const key = this.#origin + at;
      const partial = !this.atStart && !this.lines.length;
      let line = known.get(key);
      // The same object for the same line spares the view from drawing it again.
      if (!line || newline < 0 || line.size !== newline - at || line.partial !== partial || line.from !== JSON.stringify(style)) {
        const stream = newline < 0 && !(this.atEnd && this.complete);
        const [runs, next] = styled(decoder.decode(data.subarray(at, end), { stream }), style);
        line = { key, runs, partial, next, size: newline - at, from: JSON.stringify(style), text: runs.map(([text]) => text).join("") };
      }
      this.lines.push(line);
      [at, style] = [end + 1, line.next];
    }
    // The start of a short first line is not worth a stump.
    if (this.lines.length > 1 && this.lines[0].partial && this.lines[0].size < 2000) this.lines.shift();
  }
}
