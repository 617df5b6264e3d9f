// The pane beside the figures: shows a page, lights a place on it, and explains the selected figure.
import { element, request } from "./request.js";

const pane = document.querySelector(".evidence");
const viewer = document.getElementById("viewer");
const inspector = document.getElementById("inspector");
const work = document.querySelector("[data-figures]");
const narrow = matchMedia("(max-width: 900px)");
const pictures = new Map();
const latest = new Map();
let zoom = narrow.matches ? 2 : 1;

// A slow answer must never be shown in place of the answer to a later click.
async function fill(place, url) {
  const mine = Symbol();
  latest.set(place, mine);
  place.ariaBusy = "true";
  const reply = await request(url);
  if (latest.get(place) !== mine) return false;
  const focused = place.querySelector(":focus")?.id;
  place.replaceChildren(reply.nodes);
  place.ariaBusy = "false";
  if (focused) (place.querySelector(`#${focused}:enabled`) ?? place.querySelector(".scroll"))?.focus();
  return reply.ok;
}

function centre() {
  const scroll = viewer.querySelector(".scroll");
  const lit = viewer.querySelector(".lit")?.getBoundingClientRect();
  if (!lit) return;
  const frame = scroll.getBoundingClientRect();
  // Sideways only as far as needed, so that the row's first cell stays in sight if it can.
  const across = Math.min(lit.right + 28 - frame.right, lit.x - frame.x - 12);
  scroll.scrollBy(across, lit.y + lit.height / 2 - frame.y - frame.height / 2);
}

async function view(url) {
  if (!(await fill(viewer, url))) return;
  const sheet = viewer.querySelector("[data-picture]");
  if (sheet) {
    const src = sheet.dataset.picture;
    if (!pictures.has(src)) pictures.set(src, Object.assign(new Image(), { src, alt: "The page" }));
    const picture = pictures.get(src);
    sheet.prepend(picture);
    if (!picture.naturalWidth) {
      await picture.decode().catch(() => {
        pictures.delete(src);
        sheet.replaceWith(element("p", "This page could not be drawn. Download the file to see it.", "notice bad"));
      });
    }
  }
  centre();
}

async function select(figure) {
  document.querySelectorAll(".work [aria-current]").forEach((each) => each.removeAttribute("aria-current"));
  figure.ariaCurrent = "true";
  history.replaceState(null, "", `#${figure.id}`); // So that it is selected again after a recalculation.
  viewer.querySelectorAll(".lit").forEach((each) => each.classList.remove("lit"));
  latest.delete(viewer);
  viewer.ariaBusy = "false";
  open(figure);
  if (!(await fill(inspector, work.dataset.figures + figure.id + work.dataset.query))) return;
  const first = inspector.querySelector("[data-view]");
  if (first) await view(first.dataset.view);
}

function open(from) {
  pane.classList.add("open");
  if (narrow.matches && !pane.contains(from)) from.scrollIntoView({ block: "start", inline: "nearest" });
}

function neighbour(figure, key) {
  const [down, across] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[key] ?? [];
  const [kind, row, column] = figure.id.split("-");
  return kind === "at" && document.getElementById(`at-${Number(row) + down}-${Number(column) + across}`);
}

function onClick(event) {
  const button = event.target.closest("button");
  if (button?.matches(".figure")) select(button);
  else if (button?.dataset.view) {
    if (!pane.contains(button)) {
      document.querySelector(".cite[aria-current]")?.removeAttribute("aria-current");
      button.ariaCurrent = "true";
    }
    open(button);
    view(button.dataset.view);
  } else if (button?.dataset.zoom) {
    zoom = Math.min(Math.max(zoom * button.dataset.zoom, 1), 5);
    pane.style.setProperty("--zoom", zoom);
    centre();
  } else if (button?.matches("[data-close]")) pane.classList.remove("open");
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") {
    pane.classList.remove("open");
    document.querySelector(".figure[aria-current]")?.focus();
  }
  if (!event.target.matches(".figure")) return;
  const next = neighbour(event.target, event.key);
  if (next) {
    event.preventDefault();
    next.focus();
    select(next);
  } else if (event.key === "c") {
    event.preventDefault();
    const ready = event.target.ariaCurrent && inspector.ariaBusy !== "true";
    Promise.resolve(ready || select(event.target)).then(() => {
      const input = inspector.querySelector("[name=value]");
      input?.focus();
      input?.select?.();
    });
  }
}

// The table of readings is one stop for the Tab key.
function rove(stop) {
  document.querySelectorAll(".readings .figure:not([tabindex='-1'])").forEach((each) => (each.tabIndex = -1));
  if (stop) stop.tabIndex = 0;
}

if (pane) {
  pane.style.setProperty("--zoom", zoom);
  document.addEventListener("click", onClick);
  document.addEventListener("keydown", onKey);
  rove(document.querySelector(".readings .figure"));
  document.querySelector(".readings")?.addEventListener("focusin", (event) => rove(event.target.closest(".figure")));
  const selected = document.getElementById(location.hash.slice(1));
  const question = document.querySelector(".questions [data-view]");
  const first = question?.dataset.view ?? viewer.dataset.first;
  if (!narrow.matches) {
    if (first) view(first);
    if (selected?.matches(".figure")) {
      selected.focus();
      select(selected);
    }
  }
}
