// Pans and zooms a sheet, and fetches the forms of the symbol or line that is selected on it.
import { request } from "./request.js";

const sheet = document.getElementById("sheet");
const view = sheet.viewBox.baseVal;
const whole = { x: 0, y: 0, width: view.width, height: view.height };
const CLOSEST = whole.width / 40;
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
let grabbed = null;
let selections = 0;

function look({ x, y, width, height }) {
  Object.assign(view, { x, y, width, height });
  history.replaceState({ x, y, width, height }, ""); // A correction loads the page again.
}

function zoom(factor, at = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) {
  const by = Math.min(Math.max(factor, CLOSEST / view.width), (2 * whole.width) / view.width);
  look({ x: at.x - (at.x - view.x) * by, y: at.y - (at.y - view.y) * by, width: view.width * by, height: view.height * by });
}

function move(across, down) {
  look({ x: view.x + across, y: view.y + down, width: view.width, height: view.height });
}

function around(elements) {
  const boxes = elements.map((each) => each.getBBox());
  const margin = whole.width / 8;
  const [x, y] = ["x", "y"].map((side) => Math.min(...boxes.map((box) => box[side])) - margin);
  const right = Math.max(...boxes.map((box) => box.x + box.width)) + margin;
  const bottom = Math.max(...boxes.map((box) => box.y + box.height)) + margin;
  return { x, y, width: right - x, height: bottom - y };
}

function pointOf(event) {
  return new DOMPoint(event.clientX, event.clientY).matrixTransform(sheet.getScreenCTM().inverse());
}

// Shift-click names a symbol or a place in the form that asks for one.
function fill(drawn, { x, y }) {
  const half = whole.width / 200;
  const input = document.querySelector(`details[open] [name=${drawn?.dataset.node ? "target" : "box"}]`);
  if (input) input.value = drawn?.dataset.node ?? [x - half, y - half, x + half, y + half].map(Math.round).join(" ");
}

async function select(drawn) {
  const mine = ++selections;
  sheet.querySelectorAll(".chosen").forEach((each) => each.classList.remove("chosen"));
  drawn?.classList.add("chosen");
  const which = new URLSearchParams({ ...drawn?.dataset });
  const address = new URL(location);
  for (const name of ["node", "link"]) address.searchParams.set(name, which.get(name) ?? "");
  history.replaceState(history.state, "", address);
  const reply = await request(`${sheet.dataset.chosen}&${which}`);
  if (mine !== selections) return;
  document.getElementById("chosen").replaceChildren(reply.nodes);
  document.getElementById("chosen").scrollIntoView({ block: "nearest" });
}

sheet.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(event.deltaY > 0 ? 1.15 : 1 / 1.15, pointOf(event));
}, { passive: false });

sheet.addEventListener("pointerdown", (event) => {
  if (event.button || !event.isPrimary) return;
  event.preventDefault();
  sheet.focus({ preventScroll: true });
  grabbed = { at: pointOf(event), from: event, drawn: event.target.closest("[data-node], [data-link]") };
  sheet.setPointerCapture(event.pointerId);
});

sheet.addEventListener("pointermove", (event) => {
  if (!grabbed || !event.isPrimary) return;
  grabbed.moved ||= Math.hypot(event.clientX - grabbed.from.clientX, event.clientY - grabbed.from.clientY) > 4;
  if (grabbed.moved) move(grabbed.at.x - pointOf(event).x, grabbed.at.y - pointOf(event).y);
});

sheet.addEventListener("pointerup", (event) => {
  if (grabbed && !grabbed.moved) (event.shiftKey ? fill : select)(grabbed.drawn, grabbed.at);
  grabbed = null;
});

sheet.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in STEPS) move(...STEPS[event.key].map((step) => (step * view.width) / 10));
  else if ("+=-".includes(event.key)) zoom(event.key === "-" ? 1.25 : 0.8);
  else return;
  event.preventDefault();
});

for (const button of document.querySelectorAll("[data-zoom]")) {
  button.addEventListener("click", () => (Number(button.dataset.zoom) ? zoom(Number(button.dataset.zoom)) : look(whole)));
}

const wanted = [...sheet.querySelectorAll(".chosen, .found")];
if (history.state) look(history.state);
else if (wanted.length) look(around(wanted));
