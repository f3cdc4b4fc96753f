/** Moves the focus to the first link of the next or the previous element that has `data-row`. */
export function focusRow(step) {
  const rows = [...document.querySelectorAll("main [data-row]")];
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  const row = rows[at < 0 ? 0 : at + step];
  (row?.querySelector("a[href]") ?? row?.querySelector("button"))?.focus();
}
