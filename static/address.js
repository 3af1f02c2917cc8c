// A page's state is its address, so its filters must show what the address says, and the address what the page shows.

// Going Back, a browser would fill in what was chosen last, over the figures for what was chosen before.
const filterForms = () => [...document.querySelectorAll("form.filters")].filter((form) => form.getAttribute("method") !== "post");
filterForms().forEach((form) => form.setAttribute("autocomplete", "off"));
addEventListener("pageshow", ({ persisted }) => persisted && filterForms().forEach((form) => form.reset()));

// A question is the answer to a POST, which a browser cannot show again. So Back and reload lead to the page that asked it.
const cameFrom = document.querySelector("input[name=came_from]")?.value;
if (cameFrom) history.replaceState(null, "", cameFrom);

// Records what a script has changed, in the address and in the page's own links and forms.
// One of those that must not keep a value names it in data-drops.
function updateAddress(values) {
  const keptBy = (element) => Object.entries(values).filter(([name]) => !element.dataset.drops?.split(" ").includes(name));
  const withValues = (address, entries) => {
    const changed = new URL(address);
    entries.forEach(([name, value]) => changed.searchParams.set(name, value));
    return changed.search + changed.hash;
  };
  history.replaceState(null, "", withValues(location, Object.entries(values)));
  for (const link of document.querySelectorAll('a[href^="?"]')) link.setAttribute("href", withValues(link.href, keptBy(link)));
  for (const form of filterForms()) {
    for (const [name, value] of keptBy(form)) {
      const field = form.elements[name] ?? form.appendChild(Object.assign(document.createElement("input"), { type: "hidden", name }));
      if (field.type === "hidden") field.value = value;
    }
  }
}

// A part that was fetched says in data-state what the address needs to show it again.
document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.dataset.state) updateAddress(Object.fromEntries(new URLSearchParams(target.dataset.state)));
});
