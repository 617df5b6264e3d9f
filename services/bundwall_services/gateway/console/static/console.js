// Pages are made on the server. These scripts only send forms, fetch parts of pages and move the focus.
import "./evidence.js";
import "./forms.js";
import "./live.js";
import "./uploads.js";
import "./wall.js";

const menu = document.querySelector(".menu");
menu?.addEventListener("click", () => {
  menu.ariaExpanded = String(menu.ariaExpanded !== "true");
});

document.addEventListener("keydown", (event) => {
  const finder = document.querySelector(".finder input");
  if (event.key === "/" && finder && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    finder.select();
  }
  if (event.key === "Escape") document.querySelector("#screens [open]")?.removeAttribute("open");
});
