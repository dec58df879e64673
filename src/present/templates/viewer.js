// Steps through recorded episodes. Whatever a user wrote goes into the page as text, never as markup.
const MOST_CELLS = 10000;
const SQUARE = 36;
const SHADES = JSON.parse(document.body.dataset.shades);
const BELIEF_KINDS = {
  exact: "The exact belief, given all that it has done and seen.",
  sampled: "The picture is an estimate, from a sample of states. If the agent keeps particles, so are the bars.",
  learned: "These are the states of the model that it learned, which is drawn under “What the agents learned”.",
};

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return Object.assign(made, { textContent: text });
}

// The cells at each moment, by "column,row". A recording holds only what changes.
function frames(changes) {
  let cells = new Map();
  return changes.map((changed) => {
    cells = new Map(cells);
    for (const [at, cell] of changed ?? []) cell ? cells.set(String(at), cell) : cells.delete(String(at));
    return cells;
  });
}

// Where each column and row lies. It holds for a whole episode, so that the picture keeps still.
function grid(pictures) {
  const [widths, rows] = [new Map(), new Set()];
  for (const [at, { mark }] of pictures.flatMap((cells) => [...cells])) {
    const [x, y] = at.split(",").map(Number);
    widths.set(x, Math.max(widths.get(x) ?? 1, 0.34 * [...mark].length + 0.3));
    rows.add(y);
  }
  let width = 0;
  const columns = [...widths].sort(([a], [b]) => a - b).map(([x, own]) => [x, [(width += own) - own, own]]);
  return { columns: new Map(columns), rows: new Map([...rows].sort((a, b) => a - b).map((y, row) => [y, row])), width };
}

function picture({ columns, rows, width }, layout, cells, visited) {
  const svg = shape("svg", { viewBox: `0 0 ${width} ${rows.size}`, width: SQUARE * width, height: SQUARE * rows.size, role: "img" });
  for (const [at, { mark, colour, percent }] of new Map([...layout, ...cells])) {
    const [column, row] = at.split(",").map(Number);
    const [[x, wide], y, isUnsure] = [columns.get(column), rows.get(row), percent !== undefined];
    const plain = mark === "#" ? "#555" : visited.has(at) ? "#dcecf6" : mark.trim() ? "#f6f6f6" : "none";
    const fill = isUnsure ? `rgb(140 90 200 / ${0.12 + 0.005 * percent})` : (SHADES[colour] ?? plain);
    const cell = shape("g", { "data-at": at, "data-mark": mark });
    cell.append(shape("rect", { x: x + 0.02, y: y + 0.02, width: wide - 0.04, height: 0.96, fill }));
    const text = (words, down, size) => cell.append(shape("text", { x: x + wide / 2, y: y + down, "font-size": size }, words));
    if (isUnsure) {
      if (mark !== "@") text(mark, 0.45, 0.45);
      text(`${percent}%`, mark === "@" ? 0.64 : 0.87, 0.4);
    } else if (mark === "@") cell.append(shape("circle", { cx: x + wide / 2, cy: y + 0.5, r: 0.33, fill: "#0072b2" }));
    else if (mark !== "#") text(mark, 0.7, 0.56);
    svg.append(cell);
  }
  return svg;
}

function chances({ chances, more }) {
  const lines = chances.map(([name, chance]) => {
    const line = element("div", chance === null ? name : `${name}: ${Number((100 * chance).toPrecision(3))}%`);
    line.style.setProperty("--share", `${100 * chance}%`);
    return line;
  });
  return lines.length ? [...lines, more ? `and ${more} more` : ""] : ["It has no doubt about the state."];
}

function readable(variables) {
  return variables.replaceAll(",", ", ").replace(/(?<==)-?\d+\.\d{7,}(?=,|$)/g, (real) => Number(Number(real).toPrecision(4)));
}

function deed({ deed, ending }) {
  const text = deed ? `it does ${deed[0]}, and gets a reward of ${Number(deed[1].toPrecision(6))}` : (ending ?? "the recording stops here");
  return text[0].toUpperCase() + text.slice(1);
}

for (const viewer of document.querySelectorAll(".viewer")) {
  const recordings = JSON.parse(viewer.dataset.recordings);
  const part = (selector) => viewer.querySelector(selector);
  const [agents, episodes, slider] = [part(".agent"), part(".episode"), part("input")];
  const isDrawn = recordings.layout.length <= MOST_CELLS;
  const lines = isDrawn ? recordings.layout.split("\n") : [];
  const layout = new Map(lines.flatMap((line, y) => [...line].map((mark, x) => [String([x, y]), { mark }])));
  let moments, pictures, beliefs, frame;

  const open = () => {
    const own = recordings.agents[agents.selectedIndex].episodes;
    moments = own[episodes.selectedIndex];
    // An earlier release recorded a place in the layout, in place of cells.
    const placed = ({ place, drawing }) => place && !drawing && new Map([[String(place), { mark: "@" }]]);
    pictures = frames(moments.map(({ cells }) => cells)).map((cells, step) => placed(moments[step]) || cells);
    beliefs = frames(moments.map(({ belief }) => belief?.cells));
    frame = grid([layout, ...pictures, ...beliefs]);
    slider.max = moments.length - 1;
    part(".belief").hidden = moments.every(({ belief }) => !belief);
    part(".variables").open = !isDrawn || !frame.width;
  };

  const show = (wanted) => {
    const last = moments.length - 1;
    const step = Math.max(0, Math.min(wanted, last));
    const { state, seen, belief, drawing } = moments[step];
    slider.value = step;
    // A button that was disabled would lose the focus.
    part(".back").ariaDisabled = step === 0;
    part(".next").ariaDisabled = step === last;
    part(".time").textContent = `Step ${step} of ${last}.`;
    part(".seen").textContent = `The agent sees ${readable(seen)}`;
    part(".deed").textContent = deed(moments[step]);
    part(".state").textContent = readable(state);
    const places = pictures.slice(0, step).flatMap((cells) => [...cells].filter(([, { mark }]) => mark === "@"));
    const drawn = (cells, visited) => (isDrawn && cells.size ? [picture(frame, layout, cells, visited)] : []);
    part(".true").replaceChildren(...(drawing ? [element("pre", drawing)] : drawn(pictures[step], new Map(places))));
    part(".believed").replaceChildren(...(belief ? drawn(beliefs[step], new Map()) : []));
    part(".chances").replaceChildren(...(belief ? chances(belief) : []));
    part(".kind").textContent = belief ? BELIEF_KINDS[belief.kind] : "It has no more choices to make.";
  };

  agents.append(...recordings.agents.map(({ name }) => element("option", name)));
  episodes.append(...recordings.agents[0].episodes.map((_, number) => element("option", `Episode ${number + 1}`)));
  const follow = (step) => (open(), show(step));
  agents.onchange = episodes.onchange = () => follow(0);
  slider.oninput = () => show(slider.valueAsNumber);
  part(".back").onclick = () => show(slider.valueAsNumber - 1);
  part(".next").onclick = () => show(slider.valueAsNumber + 1);
  // After its Back button, a browser may put the controls as they were, and tell no one.
  addEventListener("pageshow", () => setTimeout(() => follow(slider.valueAsNumber)));
  follow(0);
}
