// Saves figures, zooms and pans diagrams, copies the command, and opens what a link leads to.
// Graphviz's smallest labels are then about 10 px high.
const LEAST_FIRST_ZOOM = 0.75;
const PNG_ZOOM = 3;
const MOST_PNG_PIXELS = 8000;

function button(text, onclick) {
  return Object.assign(element("button", text), { onclick });
}

function asPng(image) {
  const zoom = Math.min(PNG_ZOOM, MOST_PNG_PIXELS / Math.max(image.naturalWidth, image.naturalHeight));
  const canvas = Object.assign(element("canvas"), { width: zoom * image.naturalWidth, height: zoom * image.naturalHeight });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL();
}

// Where Graphviz put a start, or else the first node, as shares of the width and the height. Its y is negative.
function beginning(image) {
  const svg = new DOMParser().parseFromString(atob(image.src.split(",")[1]), "image/svg+xml").documentElement;
  const label = (svg.querySelector('.node:has([stroke-width="2.5"])') ?? svg.querySelector("#node1"))?.querySelector("text");
  const { width, height } = svg.viewBox?.baseVal ?? {};
  return label && width ? [label.getAttribute("x") / width, 1 + label.getAttribute("y") / height] : [0, 0];
}

function zoomable(image, caption) {
  const view = image.parentNode;
  let zoom;
  const fitting = () => Math.min(1, view.clientWidth / image.naturalWidth, (0.75 * innerHeight - 4) / image.naturalHeight);
  // What is in the middle of the view stays there.
  const zoomTo = (wanted) => {
    const [across, down] = [view.scrollLeft + view.clientWidth / 2, view.scrollTop + view.clientHeight / 2];
    const shares = [across / view.scrollWidth, down / view.scrollHeight];
    zoom = Math.max(Math.min(fitting(), LEAST_FIRST_ZOOM), Math.min(wanted, 4));
    image.style.width = `${Math.floor(zoom * image.naturalWidth)}px`;
    view.scrollTo(shares[0] * view.scrollWidth - view.clientWidth / 2, shares[1] * view.scrollHeight - view.clientHeight / 2);
  };
  caption.append(button("Zoom in", () => zoomTo(1.4 * zoom)), button("Zoom out", () => zoomTo(zoom / 1.4)), button("Show all", () => zoomTo(fitting())));
  view.onpointermove = (event) => {
    if (event.pointerType !== "mouse" || event.buttons !== 1 || event.target !== image) return;
    view.scrollBy(-event.movementX, -event.movementY);
  };
  view.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoomTo(zoom * Math.exp(-event.deltaY / 300));
  };
  // A diagram has no size until its section is opened. It then shows where it begins: a tree's root, or the start.
  const watcher = new ResizeObserver(() => {
    if (!view.clientWidth || !image.naturalWidth) return;
    watcher.disconnect();
    setTimeout(() => {
      zoomTo(Math.max(LEAST_FIRST_ZOOM, fitting()));
      const [across, down] = beginning(image);
      view.scrollTo(across * view.scrollWidth - view.clientWidth / 2, down * view.scrollHeight - view.clientHeight / 2);
    });
  });
  image.decode().then(() => watcher.observe(view));
}

for (const figure of document.querySelectorAll("figure")) {
  const [image, caption] = [figure.querySelector("img"), figure.querySelector("figcaption")];
  const name = caption.textContent.replace(/^.*\/|\.svg$/g, "") || image.alt.replace(/\W+/g, "-").toLowerCase();
  const save = (href, extension) => Object.assign(element("a"), { href, download: `${name}.${extension}` }).click();
  if (figure.classList.contains("diagram")) zoomable(image, caption);
  caption.append(button("Save as SVG", () => save(image.src, "svg")), button("Save as PNG", () => save(asPng(image), "png")));
}

document.querySelector(".copy").onclick = async () => {
  const command = document.querySelector(".command");
  getSelection().selectAllChildren(command);
  const isCopied = await navigator.clipboard?.writeText(command.textContent).then(() => true, () => false);
  document.querySelector(".copied").textContent = isCopied ? "Copied." : "It is selected: copy it with Ctrl-C.";
};

function openLinked(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.matches("details")) target.open = true;
}
addEventListener("click", ({ target }) => openLinked(target.closest("a")?.hash ?? ""));
addEventListener("hashchange", () => openLinked(location.hash));
openLinked(location.hash);
