// Sends a question, and shows its answer as it comes. The server has escaped the text in each event.
import { csrf, element } from "./request.js";

const form = document.getElementById("ask");

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece; !(piece = await reader.read()).done; ) {
    const whole = (rest + piece.value).split("\n");
    rest = whole.pop();
    yield* whole;
  }
}

async function ask(turn) {
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch("/ask", { method: "POST", body, headers: { "X-CSRF-Token": csrf.content } });
  if (!response.ok) {
    turn.innerHTML = await response.text();
    return;
  }
  for await (const line of lines(response)) {
    const event = JSON.parse(line);
    turn.innerHTML = event.html;
    if (event.conversation) answered(turn, event.conversation);
    form.scrollIntoView({ block: "nearest" });
  }
}

function answered(turn, conversation) {
  form.conversation.value = conversation;
  Object.assign(form.question, { value: "", placeholder: "Follow up" });
  history.replaceState(null, "", `/ask/${conversation}`);
  document.getElementById("earlier")?.remove();
  if (!matchMedia("(max-width: 900px)").matches) turn.querySelector(":scope > .sentence")?.click();
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  event.stopPropagation(); // forms.js would wait for the whole reply.
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  const turn = document.getElementById("turns").appendChild(element("section", "", "panel"));
  try {
    await ask(turn);
  } catch {
    turn.replaceChildren(element("p", "The appliance did not answer. Try again.", "notice bad"));
  }
  form.ariaBusy = "false";
});
