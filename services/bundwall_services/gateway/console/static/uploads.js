// Sends dropped or chosen files one after another, and says what became of each.
import { refreshListing } from "./live.js";
import { element, request } from "./request.js";

const form = document.querySelector("[data-upload]");
let queue = Promise.resolve();
let waiting = 0;

async function send(file, options) {
  if (file.size > form.dataset.upload * 1e6) {
    const text = `It is larger than the limit of ${form.dataset.upload} MB. Split the file.`;
    return { ok: false, nodes: element("div", text, "notice bad failure") };
  }
  const query = new URLSearchParams([...options, ["name", file.name]]);
  return request(`${form.getAttribute("action")}?${query}`, { method: "POST", body: file });
}

function add(files) {
  const options = [...new FormData(form)];
  const alone = files.length === 1 && !form.querySelector("li");
  for (const file of files) {
    const outcome = element("span", "Sending…", "muted");
    form.querySelector(".uploads").appendChild(element("li", "")).append(element("strong", file.name), " ", outcome);
    waiting += 1;
    queue = queue.then(async () => {
      const reply = await send(file, options);
      waiting -= 1;
      outcome.replaceChildren(reply.nodes ?? reply.notice);
      if (reply.go && alone && !waiting) location.assign(reply.go);
      else if (reply.ok) refreshListing();
    });
  }
}

if (form) {
  const chooser = form.querySelector("[type=file]");
  chooser.addEventListener("change", () => {
    add([...chooser.files]);
    chooser.value = "";
  });
  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("ready", kind === "dragover");
      if (kind === "drop") add([...event.dataTransfer.files]);
    });
  }
  addEventListener("beforeunload", (event) => {
    if (waiting) event.preventDefault();
  });
}
