// Keeps the sovereignty state fresh. Whatever has not just been reported is shown as unknown.
import { csrf, element, request } from "./request.js";

const EVERY_MS = 5000;
const PATIENCE_MS = 4500;
const wall = document.getElementById("wall");
const user = document.querySelector(".account summary")?.textContent;

function show(nodes) {
  if (nodes.textContent.trim() !== wall.textContent.trim()) wall.replaceChildren(nodes);
}

function unknown() {
  return document.getElementById("wall-unknown").content.cloneNode(true);
}

async function refresh() {
  if (document.hidden) return show(unknown());
  const reply = await request("/sovereignty/state", { signal: AbortSignal.timeout(PATIENCE_MS) });
  // After signing in again in another tab, the same person can send what they had typed here.
  const session = reply.ok && reply.nodes.querySelector("[data-user]")?.dataset;
  if (session && session.user === user) csrf.content = session.csrf;
  const state = reply.ok ? reply.nodes : unknown();
  if (reply.signedOut) state.append(element("p", reply.nodes.textContent, "wall-reason warn"));
  show(state);
}

if (user) {
  setInterval(refresh, EVERY_MS);
  document.addEventListener("visibilitychange", refresh);
}
