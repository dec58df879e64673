// Lets a reader sort any table by a column, and filter a long one.
const FEWEST_FILTERED = 9;
const FEWEST_COLUMNS_OF_CARDS = 4;

// Of a cell such as "-0.5", "≤ 0.8", "from 1 to 2" or "± 0.1", its first number.
function numberIn(text) {
  return Number(/^(?:[±≤≥] |about |from |at least |at most )?(-?\d[\d.]*(?:e[-+]?\d+)?)(?:$|[ %])/.exec(text)?.[1] ?? NaN);
}

function sortable(table, rows, heading, column) {
  const cells = new Map(rows.map((row) => [row, row.cells[column].textContent]));
  const isNumeric = heading.classList.contains("number");
  const button = element("button", heading.textContent);
  heading.replaceChildren(button);
  button.onclick = () => {
    const sign = (heading.ariaSort ? heading.ariaSort === "ascending" : isNumeric) ? -1 : 1;
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const order = (a, b) => (isNumeric ? numberIn(a) - numberIn(b) : a.localeCompare(b, "en", { numeric: true }));
    const compare = (a, b) => (a === "–") - (b === "–") || sign * order(a, b) || 0;
    for (const row of [...table.tBodies[0].rows].sort((a, b) => compare(cells.get(a), cells.get(b)))) table.tBodies[0].append(row);
  };
}

function filters(table, rows, names) {
  const [bar, count] = [element("div", "", "filters"), element("span", "", "note")];
  const search = Object.assign(element("input"), { type: "search", placeholder: "Filter", ariaLabel: "Words that a row must have" });
  const menus = names.flatMap((name, column) => {
    const values = new Set(rows.map((row) => row.cells[column].textContent));
    const isKey = column < table.dataset.keys || ["agent", "best agent"].includes(name);
    if (!isKey || values.size < 2) return [];
    const menu = Object.assign(element("select"), { ariaLabel: name });
    menu.append(new Option(`any ${name}`), ...[...values].map((value) => new Option(`${name} = ${value}`, value)));
    return [{ menu, column }];
  });
  bar.oninput = bar.onchange = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" ");
      const isChosen = ({ menu, column }) => !menu.selectedIndex || menu.value === row.cells[column].textContent;
      row.hidden = !menus.every(isChosen) || !words.every((word) => text.includes(word));
    }
    count.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
  };
  for (const control of [search, ...menus.map(({ menu }) => menu)]) {
    control.setAttribute("autocomplete", "off");
    bar.append(control);
  }
  bar.append(Object.assign(count, { role: "status" }));
  table.parentNode.before(bar);
  addEventListener("pageshow", () => setTimeout(bar.oninput));
  bar.oninput();
}

for (const table of document.querySelectorAll("table")) {
  const [rows, headings] = [[...table.tBodies[0].rows], [...(table.tHead?.rows[0].cells ?? [])]];
  const names = headings.map((heading) => heading.textContent);
  for (let column = 0; column < (rows[0]?.cells.length ?? 0); column++) {
    const cells = rows.map((row) => row.cells[column]).filter(Boolean);
    const isNumeric = cells.every(({ textContent }) => ["–", ""].includes(textContent) || !isNaN(numberIn(textContent)));
    for (const cell of cells) {
      cell.dataset.heading = names[column] ?? "";
      cell.classList.toggle("false", cell.textContent === "false");
    }
    for (const cell of [...cells, headings[column]]) cell?.classList.toggle("number", isNumeric);
    if (names[column] && rows.length > 1) sortable(table, rows, headings[column], column);
  }
  table.classList.toggle("cards", names.length >= FEWEST_COLUMNS_OF_CARDS);
  if (names.length && (rows.length >= FEWEST_FILTERED || (table.dataset.keys > 0 && rows.length > 4))) filters(table, rows, names);
  table.parentNode.tabIndex = 0;
}
