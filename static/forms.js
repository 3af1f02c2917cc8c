// Small conveniences for forms.

document.addEventListener("change", ({ target }) => {
  if (target.form?.matches("[data-saves-on-leaving]")) target.form.dataset.unsaved = "";
  if (target.matches("[data-submits]")) target.form.requestSubmit();
  if (target.matches("[data-ticks]")) target.form.querySelectorAll("[name=rows]").forEach((box) => (box.checked = target.checked));
  if (target.matches("[data-kinds]")) showFieldsOfKind(target.form);
});

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-ticks-row]")) target.closest("tr").querySelector("[name=rows]").checked = Boolean(target.value.trim());
});

document.addEventListener("submit", (event) => {
  const { confirm: question, busy } = event.target.dataset;
  if (question && !confirm(question)) event.preventDefault();
  else if (busy && event.submitter) {
    const button = event.submitter, label = button.textContent;
    setTimeout(() => Object.assign(button, { textContent: busy, disabled: true })); // once its name has been sent
    addEventListener("pageshow", () => Object.assign(button, { textContent: label, disabled: false }));
  }
});

// On a phone, the filters are folded away behind a button that names them.
document.addEventListener("click", ({ target }) => {
  if (target.matches(".opens-filters")) target.ariaExpanded = target.ariaExpanded !== "true";
});

// To the server, the same fields from the same page are a repeat. After Back, sending them again is meant.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  for (const form of document.querySelectorAll("form[method=post]")) {
    form.querySelector("input[name=then]")?.remove();
    addHidden(form, "restored", Date.now());
  }
});

// Fetches as htmx does, so that an ended session leads to the login page. Rejects on any error, whose cause is the status.
async function fetchPart(address, signal) {
  const response = await fetch(address, { signal, headers: { "HX-Request": "true", "HX-Current-URL": location.href } });
  if (response.headers.has("HX-Redirect")) location.assign(response.headers.get("HX-Redirect"));
  if (!response.ok) throw new Error(`The server answered ${response.status}.`, { cause: response.status });
  return response;
}

// A form may take along fields that stand in another form of the page.
document.addEventListener("formdata", ({ target, formData }) => {
  for (const name of target.dataset.includes?.split(" ") ?? []) {
    const [field] = document.getElementsByName(name);
    if (field) formData.set(name, field.value);
  }
}, true);

// Following a link first saves such a form, if it was changed. The server goes on to the address in `then`.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([href^='#'])");
  const form = document.querySelector("form[data-saves-on-leaving][data-unsaved]");
  if (!link || !form || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  addHidden(form, "then", link.pathname + link.search + link.hash);
  form.requestSubmit();
});

function addHidden(form, name, value) {
  form.querySelector(`input[name=${name}]`)?.remove();
  form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
}

function showFieldsOfKind(form) {
  const kind = form.dataset.kind ?? form.elements[form.querySelector("[data-kinds][name]").name].value;
  for (const part of form.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.split(" ").includes(kind);
}

function suggestSiteDetails({ elements: { name, code, timezone } }) {
  timezone.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
  let typed = Boolean(code.value);
  code.addEventListener("input", () => (typed = true));
  name.addEventListener("input", () => {
    const words = name.value.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g) ?? [];
    if (!typed) code.value = words.join("-").slice(0, code.maxLength);
  });
}

// Many menus share one list of options, which is sent once.
function fillMenu(menu) {
  const { value } = menu;
  menu.replaceChildren(document.getElementById(menu.dataset.options).content.cloneNode(true));
  menu.value = value;
}

function prepareForms() {
  document.querySelectorAll("select[data-options]").forEach(fillMenu);
  document.querySelectorAll("form:has([data-for])").forEach(showFieldsOfKind);
}

document.querySelectorAll("#new-site").forEach(suggestSiteDetails);
document.addEventListener("htmx:afterSwap", prepareForms);
prepareForms();
