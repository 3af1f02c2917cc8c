// The page that labels a walk: marks on the speed chart, and a route drawn on the plan.

const form = document.getElementById("labels");
const stretch = document.getElementById("stretch").elements;
const plan = form.querySelector(".drawable");
const pace = form.querySelector(".markable");
const corners = JSON.parse(form.elements.corners.value || "null") ?? [];
const marks = JSON.parse(form.elements.marks.value || "null") ?? [];
const CLICK_WITHIN_PX = 5;
let range = null;

function showRoute() {
  form.elements.corners.value = JSON.stringify(corners);
  const metres = corners.slice(1).reduce((sum, [x, y], before) => sum + Math.hypot(x - corners[before][0], y - corners[before][1]), 0);
  document.getElementById("drawn").textContent = corners.length > 1 ? `Drawn: ${metres.toFixed(1)} m` : "Nothing drawn";
  Plotly.restyle(plan, { x: [corners.map(([x]) => x)], y: [corners.map(([, y]) => y)] }, plan.data.length - 1);
}

function showMarks() {
  form.elements.marks.value = JSON.stringify(marks);
  const shapes = marks.map(({ start_s, end_s, status }) => ({
    type: "rect", x0: start_s, x1: end_s, yref: "paper", y0: 0, y1: 1, layer: "below", opacity: 0.55, line: { width: 0 },
    fillcolor: form.querySelector(`[data-status="${status}"]`).dataset.colour,
  }));
  choose(null);
  Plotly.relayout(pace, { shapes, selections: [] });
}

function choose(seconds) {
  range = seconds && seconds.map((second) => Math.max(0, second)).sort((a, b) => a - b);
  form.querySelectorAll("[data-needs-range]").forEach((button) => (button.disabled = !range));
}

function addCorner({ clientX, clientY }) {
  const area = plan.querySelector(".nsewdrag").getBoundingClientRect();
  const place = ([low, high], share) => Math.round((low + (high - low) * share) * 100) / 100;
  corners.push([
    place(plan.layout.xaxis.range, (clientX - area.left) / area.width),
    place(plan.layout.yaxis.range, (area.bottom - clientY) / area.height),
  ]);
  showRoute();
}

function narrow() {
  const { start, end } = stretch;
  const fromMs = start.valueAsNumber;
  start.valueAsNumber = fromMs + Math.floor(range[0]) * 1000;
  end.valueAsNumber = fromMs + Math.ceil(range[1]) * 1000;
  start.form.requestSubmit();
}

async function begin() {
  const look = { color: "#0072b2", width: 2.5 };
  await Plotly.addTraces(plan, { name: "Route", mode: "lines+markers", x: [], y: [], line: look, hoverinfo: "skip" });
  await Plotly.relayout(pace, { dragmode: "select", selectdirection: "h" });
  pace.on("plotly_selected", (selected) => selected?.range && choose(selected.range.x));
  // Dragging pans the plan, so only a press that stays in place is a corner.
  plan.addEventListener("pointerdown", (down) => {
    if (!down.target.matches(".nsewdrag") || down.button) return;
    const stayed = (up) => Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) < CLICK_WITHIN_PX;
    addEventListener("pointerup", (up) => stayed(up) && addCorner(up), { once: true });
  });
  form.addEventListener("click", ({ target }) => {
    if (target.id === "narrow") narrow();
    if (target.id === "undraw") corners.pop(), showRoute();
    if (target.id === "unmark") marks.pop(), showMarks();
    if (target.dataset.status) marks.push({ start_s: range[0], end_s: range[1], status: target.dataset.status }), showMarks();
  });
  showRoute();
  showMarks();
}

stretch.tag.addEventListener("change", () => (stretch.start.value = stretch.end.value = ""));

if (plan.matches("[data-drawn]") && pace.matches("[data-drawn]")) begin();
else document.addEventListener("charts:drawn", begin, { once: true });
