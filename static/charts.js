// Draws the figures that the server puts into .chart elements, and wires up clicks on them.

const CLEAR = "rgba(0,0,0,0)";
const MOST_PHONE_TICKS = 5;
const axis = { automargin: true, gridcolor: "#e8ecf0", zeroline: false, ticks: "", ticklabelstandoff: 6, title: { standoff: 10 } };
const template = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#45505c" },
    plot_bgcolor: CLEAR,
    margin: { l: 8, r: 16, t: 8, b: 8 },
    xaxis: axis,
    yaxis: axis,
    showlegend: false,
    legend: { bgcolor: CLEAR, orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    modebar: { orientation: "v", bgcolor: CLEAR, color: "#8792a0", activecolor: "#28587b" },
    hovermode: "closest",
    hoverlabel: { bgcolor: "#fff", bordercolor: "#c9d1d9", font: { color: "#1d2733" }, align: "left" },
  },
};

// On a phone, a floor plan needs less height, an axis fewer labels, and a legend a line for each entry.
function fitToPhone({ data, layout, zoomable }, element) {
  const keys = data.map((trace) => trace.colorbar ?? trace.marker?.colorbar).filter(Boolean);
  for (const colorbar of keys) {
    Object.assign(colorbar, { orientation: "h", len: 1, y: 0, yref: "container", ypad: 20, thickness: 10, title: { ...colorbar.title, side: "bottom" } });
  }
  if (layout.yaxis?.scaleanchor && layout.yaxis.range) {
    const [width, depth] = [layout.xaxis, layout.yaxis].map(({ range: [low, high] }) => high - low);
    layout.height = Math.min(layout.height, Math.round((element.clientWidth * depth) / width) + (layout.xaxis.title ? 70 : 25) + 90 * keys.length);
    for (const { textfont } of data) if (textfont?.size) textfont.size = Math.min(textfont.size, 8);
  }
  const { tickvals, ticktext } = layout.xaxis ?? {};
  if (tickvals?.length > MOST_PHONE_TICKS && ticktext && (layout.xaxis.side !== "top" || element.matches(".rows"))) {
    const isKept = (_, index) => index % Math.ceil(tickvals.length / MOST_PHONE_TICKS) === 0;
    Object.assign(layout.xaxis, { tickvals: tickvals.filter(isKept), ticktext: ticktext.filter(isKept) });
  }
  if (zoomable) layout.margin = { ...layout.margin, l: 0, r: 28 };
  if (layout.showlegend) layout.height += 20 * data.filter((trace) => trace.showlegend !== false).length;
  element.style.height = `${layout.height}px`;
}

async function draw(element) {
  const source = element.querySelector("script");
  if (!source) return;
  const figure = JSON.parse(source.textContent);
  source.remove();
  // Whoever draws on a plan may also type coordinates, and so needs its axes.
  const hasScaleBar = figure.scale_bar && !element.matches(".drawable");
  if (hasScaleBar) for (const each of [figure.layout.xaxis, figure.layout.yaxis]) Object.assign(each, { title: null, showticklabels: false });
  const isPhone = matchMedia("(max-width: 520px)").matches;
  if (isPhone) fitToPhone(figure, element);
  const config = {
    responsive: true,
    displaylogo: false,
    doubleClick: element.matches(".drawable") ? false : "reset",
    showSendToCloud: false,
    displayModeBar: Boolean(figure.zoomable),
    modeBarButtons: [isPhone ? ["zoomIn2d", "zoomOut2d", "resetScale2d"] : ["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]],
  };
  const clickanywhere = element.matches(".timeline, .drawable");
  await Plotly.newPlot(element, figure.data, { template, clickanywhere, ...figure.layout }, config);
  if (clickanywhere) element.on("plotly_click", (click) => announceClick(element, click));
  if (element.matches(".rows")) element.on("plotly_click", ({ points: [{ x, y }] }) => announce(element, { x, y }));
  if (element.matches(".rows")) element.addEventListener("chart:click", ({ detail }) => openMoment(figure.rows[detail.y], detail.x));
  if (element.matches(".timeline")) element.addEventListener("chart:click", ({ detail }) => movePath(detail.x));
  if (hasScaleBar) await addScaleBar(element, figure.scale_bar);
  addKeys(element, figure);
  element.dataset.drawn = "";
}

// An ordinary event, in the axes' units, so that other scripts can listen before the chart is drawn.
// Plotly's own xvals and yvals can be up to 50 ms old, so the place is measured in the plot area that was clicked.
function announceClick(element, { event }) {
  if (event.button) return;
  const area = event.target.getBoundingClientRect();
  const { clientX, clientY } = event.changedTouches?.[0] ?? event;
  const along = ({ range: [low, high] }, share) => low + (high - low) * share;
  const x = along(element.layout.xaxis, (clientX - area.left) / area.width);
  const y = along(element.layout.yaxis, (area.bottom - clientY) / area.height);
  announce(element, { x, y });
}

function announce(element, place) {
  element.dispatchEvent(new CustomEvent("chart:click", { detail: place }));
}

function openMoment([address, startS], atS) {
  location.assign(`${address}&at=${Math.round(atS - startS)}#shift`);
}

function movePath(atS) {
  const address = document.getElementById("path")?.dataset.address;
  if (address) htmx.ajax("GET", `${address}&at=${Math.round(atS)}`, { target: "#path", swap: "outerHTML" });
}

function markStretch() {
  const timeline = document.querySelector(".timeline[data-drawn]");
  const { start, end } = document.getElementById("path")?.dataset ?? {};
  if (!timeline || !end) return;
  const box = { type: "rect", x0: +start, x1: +end, yref: "paper", y0: 0, y1: 1 };
  Plotly.relayout(timeline, { shapes: [{ ...box, line: { color: "#1d2733", width: 1.5 }, fillcolor: "rgba(29,39,51,0.06)" }] });
}

async function drawAll() {
  await Promise.all([...document.querySelectorAll(".chart")].map(draw));
  markStretch();
  document.dispatchEvent(new Event("charts:drawn"));
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.shouldSwap) detail.target.querySelectorAll(".chart").forEach((chart) => Plotly.purge(chart));
});
// Paper is narrower than most windows, and printing sends no resize event.
matchMedia("print").addEventListener("change", ({ matches }) => {
  for (const chart of document.querySelectorAll(".chart[data-drawn]")) {
    Plotly.relayout(chart, matches ? { width: chart.clientWidth } : { width: null, autosize: true });
  }
});
document.addEventListener("htmx:afterSwap", drawAll);
drawAll();
