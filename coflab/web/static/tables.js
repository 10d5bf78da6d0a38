// On a phone, site.css turns each row of a wide table into a block, where each cell has to carry its own heading.
const MOST_COLUMNS = 3; // That fit side by side.

function labelCells() {
  // A sheet that is shown as it was read has to keep its grid, and an assay's readings are narrow enough to.
  for (const table of document.querySelectorAll("table:has(> thead):not(.raw, .raw *, .readings *)")) {
    const headings = [...table.tHead.rows[0].cells].flatMap((cell) => Array(cell.colSpan).fill(cell.textContent.trim()));
    if (headings.length <= MOST_COLUMNS) continue;
    table.classList.add("stacked");
    for (const row of table.querySelectorAll(":scope > tbody > tr")) {
      let column = 0;
      for (const cell of row.cells) {
        if (cell.colSpan === 1 && headings[column]) cell.dataset.label = headings[column];
        column += cell.colSpan;
      }
    }
  }
}

labelCells();
document.addEventListener("htmx:afterSwap", labelCells);
