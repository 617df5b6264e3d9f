// Keeps a running request's plan up to date, and keeps the reader's place when a claim is judged.
import { request } from "./request.js";

const plan = document.getElementById("plan");
const work = document.querySelector(".work");
let latest = 0;

async function refresh() {
  const mine = ++latest;
  const reply = await request(location.href);
  if (mine === latest && reply.ok) plan.replaceChildren(...reply.nodes.querySelector("#plan").childNodes);
}

if (plan.dataset.follow) {
  const stream = new EventSource(plan.dataset.follow);
  stream.onmessage = (message) => Number(message.lastEventId) > Number(plan.dataset.seen) && refresh();
  stream.addEventListener("settled", () => {
    stream.close();
    location.reload();
  });
}

const place = `scrolled ${location.pathname}`;
work.scrollTop = Number(sessionStorage.getItem(place));
sessionStorage.removeItem(place);
work.addEventListener("submit", () => sessionStorage.setItem(place, work.scrollTop));
