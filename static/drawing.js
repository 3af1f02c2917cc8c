// Clicking corners on a floor plan. They go into the form's hidden field "corners",
// and which of them were typed into "typed", since only clicks are straightened.

function onPlanClick(plan, act) {
  const toCentimetre = (metres) => Math.round(metres * 100) / 100;
  plan.addEventListener("chart:click", ({ detail: { x, y } }) => act([x, y].map(toCentimetre)));
}

async function drawOn(plan, form, name, shown = () => {}) {
  const corners = JSON.parse(form.elements.corners.value || "null") ?? [];
  let typedAt = JSON.parse(form.elements.typed?.value || "null") ?? [];
  const look = { color: "#0072b2", width: 2.5 };
  await Plotly.addTraces(plan, { name, mode: "lines+markers", x: [], y: [], line: look, hoverinfo: "skip" });
  const trace = plan.data.length - 1;

  function show() {
    form.elements.corners.value = JSON.stringify(corners);
    typedAt = typedAt.filter((index) => index < corners.length);
    if (form.elements.typed) form.elements.typed.value = JSON.stringify(typedAt);
    const points = shown(corners) ?? corners;
    Plotly.restyle(plan, { x: [points.map(([x]) => x)], y: [points.map(([, y]) => y)] }, trace);
  }

  onPlanClick(plan, (corner) => (corners.push(corner), show()));
  const typed = [...form.querySelectorAll("#typed-x, #typed-y")];

  function addTyped() {
    const empty = typed.find(({ value }) => !value);
    if (empty) return empty.focus();
    typedAt.push(corners.push(typed.map(({ value }) => Number(value))) - 1);
    typed.forEach((field) => (field.value = ""));
    typed[0].focus();
    show();
  }

  form.querySelector("#add-typed")?.addEventListener("click", addTyped);
  for (const field of typed)
    field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      addTyped();
    });
  // A point that is typed but not yet added counts.
  form.addEventListener("submit", () => typed.length && typed.every(({ value }) => value) && addTyped());
  form.querySelector("#undraw").addEventListener("click", () => (corners.pop(), show()));
  show();
}

// Two corners are a rectangle.
function closed(corners) {
  if (corners.length !== 2) return [...corners, ...corners.slice(0, 1)];
  const [[left, bottom], [right, top]] = corners;
  return [[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]];
}

document.querySelectorAll("form[data-draws]").forEach((form) => {
  const plan = document.querySelector(".drawable");
  const begin = () => drawOn(plan, form, "Drawn", { area: closed, point: (corners) => corners.slice(-1) }[form.dataset.draws]);
  if (plan.matches("[data-drawn]")) begin();
  else document.addEventListener("charts:drawn", begin, { once: true });
});
