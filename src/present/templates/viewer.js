// Steps through recorded episodes. Whatever a user wrote goes into the page as text, never as markup.
const MOST_CELLS = 10000;

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function maze(layout, moments) {
  const visited = new Set(moments.map((moment) => String(moment.place)));
  const here = String(moments.at(-1).place);
  return layout.split("\n").map((line, y) => {
    const row = element("div", "");
    for (const [x, mark] of [...line].entries()) {
      const place = String([x, y]);
      const shown = "#.".includes(mark) ? "" : mark;
      if (place === here) row.append(element("span", shown || "●", "here"));
      else row.append(element("span", shown, mark === "#" ? "wall" : visited.has(place) ? "visited" : ""));
    }
    return row;
  });
}

function deed(moment) {
  if (moment.deed) return `does ${moment.deed[0]}, and gets a reward of ${Number(moment.deed[1].toPrecision(6))}`;
  return moment.ending ?? "the recording stops here";
}

for (const viewer of document.querySelectorAll(".viewer")) {
  const { layout, episodes } = JSON.parse(viewer.dataset.recordings);
  const part = (selector) => viewer.querySelector(selector);
  const [menu, slider] = [part("select"), part("input")];
  const show = (step) => {
    const { moments } = episodes[menu.selectedIndex];
    const last = moments.length - 1;
    Object.assign(slider, { max: last, value: step });
    part(".back").disabled = step === 0;
    part(".next").disabled = step === last;
    part(".time").textContent = `at step ${step} of ${last}`;
    part(".state").textContent = moments[step].state.replaceAll(",", ", ");
    part(".seen").textContent = `sees ${moments[step].seen.replaceAll(",", ", ")}`;
    part(".deed").textContent = deed(moments[step]);
    if (moments[step].drawing) part(".maze").replaceChildren(element("pre", moments[step].drawing));
    else if (layout && layout.length <= MOST_CELLS) part(".maze").replaceChildren(...maze(layout, moments.slice(0, step + 1)));
  };
  menu.append(...episodes.map((episode) => element("option", episode.name)));
  menu.onchange = () => show(0);
  slider.oninput = () => show(slider.valueAsNumber);
  part(".back").onclick = () => show(slider.valueAsNumber - 1);
  part(".next").onclick = () => show(slider.valueAsNumber + 1);
  show(0);
}
