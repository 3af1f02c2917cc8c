// Says so when a part of a page could not be fetched, instead of leaving the old part there without a word.

function showFailure({ detail: { elt, target, requestConfig } }) {
  const isPolled = elt.getAttribute("hx-trigger")?.includes("every"); // and so is tried again anyway
  if (requestConfig.verb !== "get" || isPolled) return;
  target.querySelector(":scope > .fetch-failed")?.remove();
  target.querySelectorAll("select[hx-get] option").forEach((option) => (option.selected = option.defaultSelected));
  const notice = Object.assign(document.createElement("p"), { className: "notice error fetch-failed", role: "alert" });
  const retry = Object.assign(document.createElement("button"), { type: "button", className: "quiet", textContent: "Try again" });
  retry.addEventListener("click", () => htmx.ajax("GET", requestConfig.path, { source: target, target, swap: "outerHTML", values: requestConfig.formData }));
  notice.append("This could not be loaded. ", retry);
  target.prepend(notice);
}

for (const name of ["htmx:sendError", "htmx:responseError"]) document.addEventListener(name, showFailure);

// A poll's answer may reload the page, which would cancel a click whose page has not arrived yet. A download also
// announces leaving, and then stays, so polls count again after a while.
const LEAVING_MS = 15_000;
let leavingUntil = 0;
addEventListener("beforeunload", () => void (leavingUntil = Date.now() + LEAVING_MS));
addEventListener("pageshow", () => (leavingUntil = 0));
document.addEventListener("htmx:beforeOnLoad", (event) => {
  if (event.detail.xhr.getResponseHeader("HX-Refresh") && Date.now() < leavingUntil) event.preventDefault();
});
