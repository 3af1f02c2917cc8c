// The page that labels a walk: marks on the speed chart, and a route drawn on the plan.

const form = document.getElementById("labels");
const stretch = document.getElementById("stretch").elements;
const plan = form.querySelector(".drawable");
const pace = form.querySelector(".markable");
const marks = JSON.parse(form.elements.marks.value || "null") ?? [];
let range = null;

function showRoute(corners) {
  const metres = corners.slice(1).reduce((sum, [x, y], before) => sum + Math.hypot(x - corners[before][0], y - corners[before][1]), 0);
  document.getElementById("drawn").textContent = corners.length > 1 ? `Drawn: ${metres.toFixed(1)} m` : "Nothing drawn";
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

function narrow() {
  const { start, end } = stretch;
  const fromMs = start.valueAsNumber;
  start.valueAsNumber = fromMs + Math.floor(range[0]) * 1000;
  end.valueAsNumber = fromMs + Math.ceil(range[1]) * 1000;
  start.form.requestSubmit();
}

async function begin() {
  await drawOn(plan, form, "Route", showRoute);
  await Plotly.relayout(pace, { dragmode: "select", selectdirection: "h" });
  pace.on("plotly_selected", (selected) => selected?.range && choose(selected.range.x));
  // By keyboard, one Enter begins a range and the next ends it.
  let fromS;
  pace.addEventListener("chart:click", ({ detail: { x } }) => {
    const [x0, x1] = [fromS ?? x, x];
    fromS = fromS === undefined ? x : undefined;
    choose(x0 === x1 ? null : [x0, x1]);
    Plotly.relayout(pace, withMarks(pace, "shapes", "range", [{ type: "rect", x0, x1, yref: "paper", y0: 0, y1: 1, line: { color: MARK_COLOUR, dash: "dot" } }]));
  });
  form.addEventListener("click", ({ target }) => {
    if (target.id === "narrow") narrow();
    if (target.id === "unmark") marks.pop(), showMarks();
    if (target.dataset.status) marks.push({ start_s: range[0], end_s: range[1], status: target.dataset.status }), showMarks();
  });
  showMarks();
}

stretch.tag.addEventListener("change", () => (stretch.start.value = stretch.end.value = ""));

if (plan.matches("[data-drawn]") && pace.matches("[data-drawn]")) begin();
else document.addEventListener("charts:drawn", begin, { once: true });
