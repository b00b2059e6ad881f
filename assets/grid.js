/** The page's side of the AG Grid that trexviz/app/grid.py fills. */

import { request } from "./sources.js";

/** @typedef {import("./page.js").Page} Page */

/** A spreadsheet runs text that starts so as a formula. */
// The grid saves its rows in the browser, so csv_table.py's guard has to stand here too.
const FORMULA = /^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]/;

const attached = new WeakSet();
const gridApi = () => window.dash_ag_grid?.getApiAsync("grid");

/** @param {string} engineKey */
export async function fillGrid(engineKey) {
  // Dash tells nobody when a callback cannot reach the server, so ask first.
  await request(`api/keep?${engineKey}`);
  window.dash_clientside?.set_props("table-engine", { data: engineKey });
}

/**
 * Tie a grid that has new rows or a new filter to the page.
 * @param {Page} page
 * @param {string} filter
 */
export async function attachGrid(page, filter) {
  const grid = await gridApi();
  /** @type {(cell: {node: {id: string}, event: KeyboardEvent}) => void} */
  const choose = ({ node, event }) => {
    if (event.type !== "keydown" || event.key === "Enter") page.select(`layer/${node.id}`);
  };
  if (!attached.has(grid)) {
    attached.add(grid);
    for (const type of ["cellClicked", "cellKeyDown"]) grid.addEventListener(type, choose);
  }
  grid.setGridOption("quickFilterText", filter);
  await selectInGrid(page);
}

/** @param {Page} page */
export async function selectInGrid(page) {
  if (!page.shell.querySelector(".ag-root")) return;
  const grid = await gridApi();
  const row = grid.getRowNode(String(page.layer));
  if (!row) return grid.deselectAll();
  row.setSelected(true, true);
  if (row.displayed) grid.ensureNodeVisible(row);
}

/**
 * Save the rows and columns on show, in their order, with the numbers in full.
 * @param {Page} page
 */
export async function saveGrid(page) {
  (await gridApi()).exportDataAsCsv({
    fileName: `${page.engine?.name}.table.csv`,
    processCellCallback: (/** @type {{value: unknown}} */ { value }) =>
      typeof value === "string" && FORMULA.test(value) ? `'${value}` : value,
  });
}
