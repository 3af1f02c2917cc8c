// Keeps the board up to date: the dots every second or so, and the figures less often. It never needs a reload.

const PLACES_EVERY_MS = 1250;
const FIGURES_EVERY_MS = 10_000;
const PATIENCE_MS = 8000; // then it says that the server does not answer
const FORGET_AFTER_MS = 60_000; // then it takes the dots away, since their shifts may have ended
const FITTED_POLLS = 400;
const MOST_NAMED = 30;
const board = document.getElementById("board");
const unanswered = document.getElementById("unanswered");
const read = (id, page = document) => JSON.parse(page.getElementById(id).textContent);
const marks = read("marks");
const fetchSoon = (address) => fetchPart(address, AbortSignal.timeout(PATIENCE_MS));
let plan = document.querySelector(".chart.live");
let background = read("background");
let places = read("places");
let answeredAt = Date.now();
let figuresAt = Date.now();
let extents = [];

async function addDots() {
  const traces = Object.values(marks).map(([, color, symbol]) => {
    const marker = { color, symbol, line: { color: "#fff", width: 1 } };
    return { x: [], y: [], mode: "markers+text", textposition: "top center", hoverinfo: "text", cliponaxis: false, marker };
  });
  await Plotly.addTraces(plan, traces);
  if (matchMedia("(pointer: coarse)").matches) await Plotly.relayout(plan, { dragmode: false }); // a finger scrolls the page
  await fitHeight();
}

// The plan takes what is left of the window, so that a wall screen shows it whole.
function fitHeight() {
  const [width, depth] = [background.layout.xaxis, background.layout.yaxis].map(({ range: [low, high] = [0, 1] }) => high - low);
  const left = innerHeight - (plan.getBoundingClientRect().top + (document.fullscreenElement ? 0 : scrollY)) - 80;
  const needed = (plan.clientWidth * depth) / width + 34;
  const height = Math.round(Math.max(Math.min(needed, Math.max(left, 420)), 200));
  plan.style.height = `${height}px`;
  return Plotly.relayout(plan, { height, width: plan.clientWidth, ...viewOf(background.layout) });
}

const viewOf = ({ xaxis, yaxis }) => (xaxis.range ? { "xaxis.range": [...xaxis.range], "yaxis.range": [...yaxis.range] } : {});

// A site without a map has no fixed view, so it takes in where people have lately been.
function fitView(dots) {
  const span = (values) => [Math.floor(Math.min(...values) / 5 - 0.3) * 5, Math.ceil(Math.max(...values) / 5 + 0.3) * 5];
  const whole = () => ["x", "y"].map((axis) => [Math.min(...extents.map((each) => each[axis][0])), Math.max(...extents.map((each) => each[axis][1]))]);
  const before = String(whole());
  extents = [...extents.slice(-FITTED_POLLS), { x: span(dots.map((dot) => dot.x)), y: span(dots.map((dot) => dot.y)) }];
  const [x, y] = whole();
  if (String([x, y]) !== before) return Plotly.relayout(plan, { "xaxis.range": x, "yaxis.range": y });
}

// Names that would lie on one another are left out, and on a crowded plan all but those that were searched for.
function namedAmong(dots) {
  const metresPerPixel = (plan.layout.xaxis.range[1] - plan.layout.xaxis.range[0]) / plan.clientWidth;
  const [[left, right], [bottom, top]] = [plan.layout.xaxis.range, plan.layout.yaxis.range];
  const inView = dots.filter(({ x, y }) => x >= left && x <= right && y >= bottom && y <= top);
  const wanted = [...inView.filter((dot) => dot.found).slice(0, MOST_NAMED), ...(inView.length <= MOST_NAMED ? inView : [])];
  const named = [];
  for (const dot of wanted) {
    if (!named.some(({ x, y }) => Math.abs(x - dot.x) < 60 * metresPerPixel && Math.abs(y - dot.y) < 14 * metresPerPixel)) named.push(dot);
  }
  return new Set(named);
}

async function showDots(dots) {
  const { xaxis, yaxis } = background.layout;
  const isOutside = ({ x, y }) => x < xaxis.range[0] || x > xaxis.range[1] || y < yaxis.range[0] || y > yaxis.range[1];
  const outside = xaxis.range ? dots.filter(isOutside).length : 0;
  Object.assign(document.getElementById("outside"), { hidden: !outside, textContent: `${outside} outside the plan` });
  if (!xaxis.range && dots.length) await fitView(dots);
  const size = Math.max(6, Math.min(15, plan.clientHeight / Math.sqrt(dots.length || 1) / 4));
  const [named, isSearching] = [namedAmong(dots), dots.some((dot) => dot.found)];
  const groups = Object.keys(marks).map((mark) => dots.filter((dot) => dot.mark === mark));
  const each = (value) => groups.map((group) => group.map(value));
  const update = {
    x: each((dot) => dot.x),
    y: each((dot) => dot.y),
    text: each((dot) => (named.has(dot) ? dot.name : "")),
    hovertext: each((dot) => (dot.walked ? `${dot.name}<br>${dot.walked} so far` : dot.name)),
    "marker.size": each((dot) => (dot.found ? 18 : size)),
    "marker.opacity": each((dot) => (dot.faded || (isSearching && !dot.found) ? 0.35 : 1)),
  };
  await Plotly.restyle(plan, update, groups.map((_, index) => plan.data.length - groups.length + index));
}

// A part is left as it is while someone has selected text in it, and keeps the keyboard's place.
function replacePart(part, fresh) {
  const selection = getSelection();
  if (part.innerHTML === fresh.innerHTML || (!selection.isCollapsed && selection.containsNode(part, true))) return;
  const focused = part.contains(document.activeElement) && document.activeElement.getAttribute("href");
  part.replaceChildren(...fresh.childNodes);
  [...part.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
}

async function refreshFigures() {
  const page = new DOMParser().parseFromString(await (await fetchSoon(location.href)).text(), "text/html");
  places = read("places", page);
  for (const part of board.querySelectorAll("[data-refreshes]")) replacePart(part, page.getElementById(part.id));
  if (JSON.stringify(read("background", page)) !== JSON.stringify(background)) {
    background = read("background", page);
    Plotly.purge(plan);
    plan.replaceWith((plan = page.querySelector(".chart.live")));
    await drawAll();
    await addDots();
  }
  figuresAt = Date.now();
}

async function refresh() {
  const address = new URL(location);
  address.searchParams.set("only", "places");
  const isDue = Math.abs(Date.now() - figuresAt) > FIGURES_EVERY_MS;
  const before = String([places.feed, places.counts]);
  if (!isDue) places = await (await fetchSoon(address)).json();
  if (isDue || String([places.feed, places.counts]) !== before) await refreshFigures();
  answeredAt = Date.now();
  board.dataset.feed = places.feed;
  document.getElementById("as-of").textContent = places.clock;
  await showDots(places.dots);
}

function showSilence() {
  const silentMs = Date.now() - answeredAt;
  unanswered.hidden = silentMs < PATIENCE_MS;
  unanswered.querySelector("time").textContent = places.clock;
  board.classList.toggle("outdated", !unanswered.hidden);
  if (silentMs > FORGET_AFTER_MS) return showDots([]);
}

async function keepRefreshing() {
  await addDots();
  await showDots(places.dots);
  for (let began = Date.now(); ; began = Date.now()) {
    if (document.hidden) await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    try {
      await refresh();
    } catch (error) {
      if ([403, 404].includes(error.cause)) return location.reload(); // this login may no longer see the board
    }
    await showSilence();
    await new Promise((resume) => setTimeout(resume, Math.min(PLACES_EVERY_MS, Math.max(250, began + PLACES_EVERY_MS - Date.now()))));
  }
}

// A screen that shows the board alone stays awake.
function keepAwake() {
  if (document.fullscreenElement && !document.hidden) navigator.wakeLock?.request().then((lock) => document.addEventListener("fullscreenchange", () => lock.release(), { once: true }), () => {});
}

const wall = document.getElementById("wall");
wall.hidden = !document.fullscreenEnabled;
wall.addEventListener("click", () => board.requestFullscreen());
for (const name of ["fullscreenchange", "visibilitychange"]) document.addEventListener(name, keepAwake);
let shownWidth = innerWidth; // a phone's window changes its height as one scrolls
addEventListener("resize", () => innerWidth !== shownWidth && plan.data && ((shownWidth = innerWidth), fitHeight()));
document.addEventListener("fullscreenchange", fitHeight);

if (plan.matches("[data-drawn]")) keepRefreshing();
else document.addEventListener("charts:drawn", keepRefreshing, { once: true });
