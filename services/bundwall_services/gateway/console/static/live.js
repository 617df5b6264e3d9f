// Follows running tasks by server-sent events: one task on its own page, or the rows of a list.
import { element, request } from "./request.js";

const MOST_STREAMS = 3; // A browser opens only six connections to one server.
let streams = [];
let refreshes = 0;

function follow(url, onEvent, onSettled) {
  const stream = new EventSource(url);
  stream.onmessage = (message) => onEvent(JSON.parse(message.data), Number(message.lastEventId));
  stream.addEventListener("settled", () => {
    stream.close();
    onSettled();
  });
  return stream;
}

function followTask(list) {
  follow(
    list.dataset.events,
    (event, number) => {
      if (event.kind === "state") list.replaceChildren(); // Only the latest run's steps.
      if (number === 1) list.replaceChildren();
      if (event.kind === "step") list.append(element("li", event.text));
      if (event.kind === "alert") list.append(element("li", `BELOW MINIMUM. ${event.text}`, "notice alarm"));
      // The figures can be read while the model writes its summary.
      if (event.kind === "draft" && number > Number(list.dataset.seen)) location.reload();
    },
    () => location.reload(),
  );
}

function followRows() {
  streams.forEach((stream) => stream.close());
  const oldest = [...document.querySelectorAll("#listing [data-events]")].slice(-MOST_STREAMS);
  streams = oldest.map((row) =>
    follow(
      row.dataset.events,
      (event) => {
        if (event.kind === "step") row.querySelector("[data-step]").textContent = event.text;
        if (event.kind === "alert" && !row.querySelector(".lead .bad")) {
          row.querySelector(".lead").append(element("span", "Below minimum", "chip bad"));
        }
      },
      refreshListing,
    ),
  );
}

export async function refreshListing() {
  const mine = ++refreshes;
  const reply = await request(location.href);
  if (mine !== refreshes || !reply.ok) return;
  const listing = document.getElementById("listing");
  const focused = listing.querySelector("a:focus")?.href;
  listing.replaceChildren(...reply.nodes.querySelector("#listing").childNodes);
  [...listing.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
  followRows();
}

document.querySelectorAll(".steps").forEach(followTask);
followRows();
