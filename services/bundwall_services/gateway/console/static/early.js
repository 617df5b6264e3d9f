// Runs before the page is drawn, so that a chosen theme never flashes the other one.
document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";

document.addEventListener("click", (event) => {
  if (!event.target.closest("[data-theme]")) return;
  const root = document.documentElement;
  const now = root.style.colorScheme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.style.colorScheme = now === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.style.colorScheme);
});

// This script alone runs before the page shows. A form sent before forms.js has loaded waits for it.
const holdBack = (event) => {
  event.preventDefault();
  event.stopImmediatePropagation();
  addEventListener("DOMContentLoaded", () => event.target.requestSubmit(event.submitter));
};
addEventListener("submit", holdBack, true);
document.addEventListener("DOMContentLoaded", () => removeEventListener("submit", holdBack, true));
