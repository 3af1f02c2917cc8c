// What is drawn over a chart and follows its view: a floor plan's scale bar, and the keyboard's cursor.

const SCALE_UNITS = { m: 1, ft: 0.3048 };
const CURSOR_STEPS = 50; // across the view; with Shift, ten times as many
const MARK_COLOUR = "#1d2733";

// Replaces the shapes or annotations of that name, and leaves the others.
function withMarks(element, kind, name, marks) {
  return { [kind]: [...(element.layout[kind] ?? []).filter((mark) => mark.name !== name), ...marks.map((mark) => ({ ...mark, name }))] };
}

// A round length of at most a fifth of the view, in the lower left corner.
async function addScaleBar(element, { unit, left_m }) {
  let shown;
  function show() {
    const [low, high] = element.layout.xaxis.range;
    if (shown === `${low} ${high}`) return;
    shown = `${low} ${high}`;
    const most = (high - low) / 5 / SCALE_UNITS[unit], power = 10 ** Math.floor(Math.log10(most));
    const length = Number((power * [5, 2, 1].find((digit) => digit * power <= most * 1.001)).toPrecision(1));
    const x0 = left_m > low && left_m < (low + high) / 2 ? left_m : low + (high - low) / 100, x1 = x0 + length * SCALE_UNITS[unit];
    const bar = { type: "line", x0, x1, yref: "paper", ysizemode: "pixel", yanchor: 0, y0: -12, y1: -12, line: { color: "#45505c", width: 3 } };
    const label = { x: x1, xanchor: "left", xshift: 4, yref: "paper", y: 0, yanchor: "middle", yshift: -12, text: `${length} ${unit}`, showarrow: false };
    return Plotly.relayout(element, { ...withMarks(element, "shapes", "scale", [bar]), ...withMarks(element, "annotations", "scale", [label]), "margin.b": 26 });
  }
  await show();
  element.on("plotly_relayout", show);
}

// The arrow keys move a cursor, and Enter clicks there. On a plan the view follows the cursor, and + and − zoom.
function addKeys(element, figure) {
  const clicks = element.matches(".timeline, .rows, .drawable, .markable");
  if (!clicks && !figure.zoomable) return;
  const grid = element.matches(".rows") && figure.data[0];
  const onlyAlong = element.matches(".timeline, .markable");
  const status = Object.assign(document.createElement("span"), { className: "unseen", role: "status" });
  element.after(status);
  element.tabIndex = 0;
  element.ariaDescription = element.dataset.keys = ["Arrow keys move", clicks && "Enter chooses", figure.zoomable && "+ and − zoom"].filter(Boolean).join(", ");
  const range = (name) => element.layout[`${name}axis`].range;
  const clamp = (value, ends) => Math.min(Math.max(value, Math.min(...ends)), Math.max(...ends));
  const cell = () => [cursor.y, Math.round((cursor.x - grid.x0) / grid.dx)];
  let cursor;

  function move(name, steps) {
    const [low, high] = range(name);
    if (grid) {
      const ends = name === "x" ? [grid.x0, grid.x0 + (grid.z[0].length - 1) * grid.dx] : [0, grid.z.length - 1];
      cursor[name] = clamp(cursor[name] + Math.sign(steps) * (name === "x" ? grid.dx : -1), ends);
      return;
    }
    const to = cursor[name] + ((high - low) * steps) / CURSOR_STEPS, beyond = to - clamp(to, [low, high]);
    cursor[name] = figure.zoomable ? to : to - beyond;
    if (figure.zoomable && beyond) return { [`${name}axis.range`]: [low + beyond, high + beyond] };
  }

  const zoom = (factor) => Object.fromEntries(["x", "y"].map((name) => [`${name}axis.range`, range(name).map((end) => cursor[name] + (end - cursor[name]) * factor)]));

  function words() {
    if (grid) return `${figure.layout.yaxis.ticktext[cursor.y]}<br>${cell().reduce((texts, index) => texts[index], grid.text)}`;
    if (!onlyAlong) return `${cursor.x.toFixed(1)}, ${cursor.y.toFixed(1)}`;
    const { tickvals, ticktext } = figure.layout.xaxis;
    if (!tickvals?.length) return `${Math.round(cursor.x)} s`;
    const before = Math.max(0, tickvals.findLastIndex((at) => at <= cursor.x)), afterS = cursor.x - tickvals[before];
    return `${ticktext[before]} ${afterS < 0 ? "−" : "+"} ${Math.abs(afterS) < 120 ? `${Math.abs(afterS).toFixed(0)} s` : `${Math.round(Math.abs(afterS) / 60)} min`}`;
  }

  element.addEventListener("keydown", (event) => {
    if (event.target !== element || event.altKey || event.ctrlKey || event.metaKey) return;
    const step = event.shiftKey ? 0.1 : 1;
    const actions = {
      ArrowLeft: () => move("x", -step),
      ArrowRight: () => move("x", step),
      ...(!onlyAlong && { ArrowUp: () => move("y", step), ArrowDown: () => move("y", -step) }),
      ...(figure.zoomable && { "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2) }),
      ...(clicks && { Enter: () => announce(element, { ...cursor }) }),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    const middle = (name) => (range(name)[0] + range(name)[1]) / 2;
    cursor ??= grid ? { x: grid.x0, y: 0 } : { x: middle("x"), y: middle("y") };
    const view = actions[event.key](), text = words();
    const mark = { ...cursor, text, ax: 0, ay: -30, arrowhead: 6, arrowsize: 1.4, arrowwidth: 1.5, arrowcolor: MARK_COLOUR, bgcolor: "#fff", bordercolor: MARK_COLOUR };
    status.textContent = text.replaceAll("<br>", ", ").replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
    Plotly.relayout(element, { ...view, ...withMarks(element, "annotations", "cursor", [mark]) });
  });
  element.addEventListener("blur", () => cursor && element.layout && Plotly.relayout(element, withMarks(element, "annotations", "cursor", [])));
}
