// Scaling a floor plan: clicks fill in the form, and the server says where those values put the plan.

const SQUARE_WITHIN_DEG = 1.5;

function scalePlan(form, image, floor) {
  const POINT_FIELDS = ["a_x_px", "a_y_px", "b_x_px", "b_y_px"];
  const FIELDS = [...POINT_FIELDS, "distance_m", "a_x_m", "a_y_m", "rotation_deg"];
  const read = () => Object.fromEntries(FIELDS.map((name) => [name, form.elements[name].value]));
  const { mirrored } = form.elements;
  const undo = form.querySelector("#unclick"), history = [];
  let latestRequest = 0;

  async function show() {
    const values = read(), request = ++latestRequest;
    const typed = (...names) => names.filter((name) => values[name] !== "").map((name) => Number(values[name]));
    Plotly.restyle(image, { x: [typed("a_x_px", "b_x_px")], y: [typed("a_y_px", "b_y_px")] }, 0);
    const query = new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(location.search)), ...values, mirrored: mirrored.checked });
    const { layout, points } = await (await fetchPart(`${location.pathname}?${query}`)).json();
    if (request !== latestRequest) return;
    // The view follows the plan until its user begins to place it.
    const view = values.a_x_m === "" && layout.xaxis.range ? { "xaxis.range": layout.xaxis.range, "yaxis.range": layout.yaxis.range } : {};
    Plotly.update(floor, { x: [points.x], y: [points.y] }, { images: layout.images ?? [], ...view }, floor.data.length - 1);
  }

  function fill(values) {
    for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
    undo.disabled = !history.length;
    show();
  }

  function click(values) {
    history.push(read());
    fill(values);
  }

  onPlanClick(image, (point) => {
    const [x, y] = point.map(Math.round), { a_x_px, b_x_px } = read();
    if (a_x_px === "" || b_x_px !== "") return click({ a_x_px: x, a_y_px: y, b_x_px: "", b_y_px: "", distance_m: "", a_x_m: "", a_y_m: "" });
    click({ b_x_px: x, b_y_px: y });
    form.elements.distance_m.focus();
  });

  onPlanClick(floor, ([x, y]) => {
    const { x: [fromX], y: [fromY] } = floor.data.at(-1), { a_x_px, a_y_px, b_x_px, b_y_px } = read();
    if (form.elements.click.value === "moves" || fromX === undefined) return click({ a_x_m: x, a_y_m: y });
    const radians = Math.atan2(y - fromY, x - fromX) - Math.atan2((a_y_px - b_y_px) * (mirrored.checked ? -1 : 1), b_x_px - a_x_px); // pixels count downwards
    const degrees = (((radians * 180) / Math.PI + 540) % 360) - 180, square = Math.round(degrees / 90) * 90;
    const rotation_deg = Math.abs(degrees - square) < SQUARE_WITHIN_DEG ? square : degrees.toFixed(1);
    click({ a_x_m: fromX.toFixed(2), a_y_m: fromY.toFixed(2), rotation_deg });
  });

  undo.addEventListener("click", () => fill(history.pop()));
  form.addEventListener("input", ({ target }) => (FIELDS.includes(target.name) || target === mirrored) && show());
  // The browser cannot point at a missing value that is folded away.
  form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
}

{
  const charts = ["image", "floor"].map((name) => document.querySelector(`.drawable.${name}`));
  const begin = () => scalePlan(document.getElementById("scaling"), ...charts);
  if (charts.every((chart) => chart.matches("[data-drawn]"))) begin();
  else document.addEventListener("charts:drawn", begin, { once: true });
}
