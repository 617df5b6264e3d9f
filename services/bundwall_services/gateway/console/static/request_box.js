// Sends a request with its attachments.
import { element, request } from "./request.js";

const form = document.getElementById("request-box");
const { text, files, collection } = form.elements;
const outcome = form.querySelector(".outcome");

async function send(event) {
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  const body = new Blob([...files.files, text.value]);
  if (body.size > form.dataset.limit * 1e6) {
    const refusal = `The files are larger than the limit of ${form.dataset.limit} MB.`;
    return outcome.replaceChildren(element("div", refusal, "notice bad failure"));
  }
  const query = new URLSearchParams({ collection: collection.value });
  for (const file of files.files) {
    query.append("name", file.name);
    query.append("size", file.size);
  }
  form.ariaBusy = "true";
  const reply = await request(`/requests?${query}`, { method: "POST", body });
  form.ariaBusy = "false";
  if (reply.go) location.assign(reply.go);
  else outcome.replaceChildren(reply.nodes);
}

form.addEventListener("submit", send);
text.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});
// A file dropped here is an attachment, and not a report to inspect at once.
form.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  event.stopPropagation();
  files.files = event.dataTransfer.files;
  document.querySelector(".drop")?.classList.remove("ready");
});
