// Sends forms without leaving the page, so that a refusal never costs what was typed.
import { element, request } from "./request.js";

const notice = document.getElementById("notice");
notice.textContent = sessionStorage.getItem("notice");
notice.hidden = !notice.textContent;
sessionStorage.removeItem("notice");

function show(form, reply) {
  const into = reply.ok && document.getElementById(form.dataset.into);
  const place = into || form.appendChild(element("div", "", "outcome"));
  place.replaceChildren(reply.nodes);
  if (!into) place.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.ariaBusy === "true" || "upload" in form.dataset) return;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  form.ariaBusy = "true";
  form.querySelector(".outcome")?.remove();
  const action = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const reply = await request(action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  if (reply.nodes) {
    form.ariaBusy = "false";
    return show(form, reply);
  }
  sessionStorage.setItem("notice", reply.notice);
  if (reply.go) location.assign(reply.go);
  else location.reload();
});

document.addEventListener("click", (event) => {
  const offer = event.target.closest("[data-fill]");
  if (!offer) return;
  const input = offer.parentElement.querySelector("input:not([type=hidden])");
  input.value = offer.dataset.fill;
  input.focus();
});

for (const place of document.querySelectorAll("[data-load]")) {
  request(place.dataset.load).then((reply) => place.replaceChildren(reply.nodes));
}
