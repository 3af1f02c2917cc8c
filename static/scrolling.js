// A table that is wider than its card scrolls sideways, by the arrow keys too, while its first column stays.
// Its right edge fades as long as there is more, as does that of a row of tabs.

const markEnd = (frame) => frame.classList.toggle("goes-on", frame.scrollWidth - frame.scrollLeft > frame.clientWidth + 2);
const tableWidths = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const overflows = target.scrollWidth > target.clientWidth + 2;
    target.classList.toggle("overflows", overflows);
    target.classList.toggle("fits", !overflows);
    if (overflows) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
    markEnd(target);
  }
});
document.addEventListener("scroll", ({ target }) => target.matches?.(".scrolls, nav") && markEnd(target), true);
const watchTables = () => document.querySelectorAll(".scrolls").forEach((frame) => tableWidths.observe(frame));
document.addEventListener("htmx:afterSwap", watchTables);
watchTables();

// A row of tabs may scroll too, and then opens on the current one.
for (const tab of document.querySelectorAll("nav > [aria-current]")) {
  const row = tab.parentElement;
  row.scrollLeft = tab.offsetLeft - row.offsetLeft - (row.clientWidth - tab.offsetWidth) / 2;
}

for (const tabs of document.querySelectorAll(".sections, .tabs, .views")) {
  const current = tabs.querySelector("[aria-current]")?.getBoundingClientRect();
  if (current?.right > tabs.getBoundingClientRect().right) tabs.scrollLeft = current.left - tabs.clientWidth / 2;
  new ResizeObserver(() => markEnd(tabs)).observe(tabs);
}
