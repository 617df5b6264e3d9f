// A guide's timer, microphone and files.
import { element, request } from "./request.js";

const inputs = document.getElementById("inputs");
const outcome = inputs.querySelector(".outcome");
const microphone = document.getElementById("microphone");
const LONGEST_MS = 120_000;
let recorder;

async function send(address, file, name) {
  const collection = document.querySelector("[name=collection]")?.value ?? "";
  const query = new URLSearchParams({ name, guide: inputs.dataset.guide, collection });
  outcome.replaceChildren("One moment…");
  const reply = await request(`${address}?${query}`, { method: "POST", body: file });
  if (reply.nodes) return outcome.replaceChildren(reply.nodes);
  sessionStorage.setItem("notice", reply.notice);
  location.assign(reply.go);
}

async function record() {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  recorder = new MediaRecorder(stream);
  const limit = setTimeout(() => recorder.stop(), LONGEST_MS);
  recorder.ondataavailable = (event) => {
    clearTimeout(limit);
    stream.getTracks().forEach((track) => track.stop());
    Object.assign(microphone, { textContent: "Speak", className: "" });
    send("/guides/recording", event.data, "speech");
  };
  recorder.start();
  Object.assign(microphone, { textContent: "Stop and send", className: "primary" });
}

microphone.addEventListener("click", () => {
  if (recorder?.state === "recording") return recorder.stop();
  record().catch(() => outcome.replaceChildren(element("p", "The microphone is not available. Type it instead.", "notice warn")));
});

for (const chooser of inputs.querySelectorAll("[type=file]")) {
  chooser.addEventListener("change", () => {
    const [file] = chooser.files;
    if (file) send(chooser.dataset.to, file, file.name);
    chooser.value = "";
  });
}

const timer = document.querySelector(".timer");
const loaded = Date.now();

function count() {
  const period = Number(timer.dataset.seconds);
  const elapsed = Number(timer.dataset.elapsed) + Math.floor((Date.now() - loaded) / 1000);
  const left = period - (timer.dataset.kind === "every" ? elapsed % period : elapsed);
  timer.classList.toggle("due", left <= 0);
  timer.firstChild.textContent = left > 0 ? `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}` : "Time is up";
}

if (timer) {
  count();
  setInterval(count, 1000);
}
