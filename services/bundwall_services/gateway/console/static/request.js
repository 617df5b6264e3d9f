// The one way in which scripts reach the server.
export const csrf = document.querySelector("meta[name=csrf]");

export function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// Gives { ok, nodes } for HTML, whose text the server has escaped, and { ok, notice, go } for a finished form.
export async function request(url, options = {}) {
  try {
    const response = await fetch(url, { ...options, headers: { "X-CSRF-Token": csrf.content } });
    if (response.headers.get("Content-Type") === "application/json") {
      return { ok: response.ok, ...(await response.json()) };
    }
    const template = document.createElement("template");
    template.innerHTML = await response.text();
    return { ok: response.ok, signedOut: response.status === 401, nodes: template.content };
  } catch {
    const text = "The appliance did not answer. See whether it is running, then try again.";
    return { ok: false, nodes: Object.assign(element("div", text, "notice bad failure"), { role: "alert" }) };
  }
}
