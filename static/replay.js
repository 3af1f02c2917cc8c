// Moves everyone over the floor plan. The page holds one part of the day, and fetches another when the slider leaves it.

const TRAIL_S = 20;
const MOST_NAMED = 30;
const RETRY_MS = 2000;
const KEEP_EVERY_MS = 1000; // browsers limit how often an address may change
const form = document.getElementById("player");
const { at: slider, speed, play } = form.elements;
const plan = document.querySelector(".replayed");
const failure = document.getElementById("replay-failed");
let part = JSON.parse(document.getElementById("replay").textContent);
let now = Number(slider.value);
let loading = false;
let last, frame;
let keptAt = 0;
const clock = new Intl.DateTimeFormat("en-GB", { timeZone: part.zone, weekday: "short", hour: "2-digit", minute: "2-digit", second: "2-digit" });
const covers = ({ start, length }, atS) => atS >= start && atS < start + length;
const moving = () => [plan.data.length - 2, plan.data.length - 1];

// The reply is this page, whose address has the new time by now.
async function partAt(atS) {
  const response = await fetchPart(location.href);
  const source = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("replay");
  const fetched = source && JSON.parse(source.textContent);
  if (fetched && covers(fetched, atS)) return fetched;
  location.reload(); // the day's shifts have changed
  return new Promise(() => {});
}

async function load() {
  loading = true;
  keepInAddress();
  try {
    part = await partAt(Math.floor(now));
  } catch {
    failure.hidden = false;
    await Plotly.restyle(plan, { x: [[], []], y: [[], []] }, moving());
    await new Promise((resume) => setTimeout(resume, RETRY_MS));
  }
  loading = false;
  last = undefined;
  return show();
}

function keepInAddress() {
  keptAt = performance.now();
  updateAddress({ day: form.dataset.day, at: Math.floor(now), speed: speed.value });
}

function show() {
  slider.value = now;
  slider.ariaValueText = form.elements.time.value = clock.format(now * 1000);
  if (loading) return;
  if (!covers(part, now)) return void load();
  failure.hidden = true;
  const exact = (now - part.start) / part.every, sample = Math.floor(exact);
  const here = part.people.filter((person) => person.status[sample] != null);
  const between = (values) => values[sample] + (exact - sample) * ((values[sample + 1] ?? values[sample]) - values[sample]);
  const trail = (axis) => here.flatMap((person) => [...person[axis].slice(Math.max(0, sample - Math.ceil(TRAIL_S / part.every)), sample + 1), between(person[axis]), null]);
  const names = here.map((person) => person.worker_name);
  const beside = (one) => (other) => Math.abs(one.x_m[sample] - other.x_m[sample]) < 4 && Math.abs(one.y_m[sample] - other.y_m[sample]) < 1.5;
  const update = {
    x: [trail("x_m"), here.map((person) => between(person.x_m))],
    y: [trail("y_m"), here.map((person) => between(person.y_m))],
    text: [[], here.length > MOST_NAMED ? [] : names.map((name, index) => (here.slice(0, index).some(beside(here[index])) ? "" : name))],
    hovertext: [[], here.map((person, index) => `${names[index]}: ${part.looks[person.status[sample]][0]}`)],
    "marker.color": [[], here.map((person) => part.looks[person.status[sample]][1])],
  };
  return Plotly.restyle(plan, update, moving());
}

function setPlaying(playing) {
  play.ariaPressed = String(playing);
  play.textContent = playing ? "Pause" : "Play";
  last = undefined;
  cancelAnimationFrame(frame);
  if (playing) frame = requestAnimationFrame(advance);
  else keepInAddress();
}

async function advance(time) {
  if (play.ariaPressed !== "true") return;
  if (last && !loading) now = Math.min(now + (Math.min(time - last, 500) / 1000) * speed.value, Number(slider.max));
  last = time;
  await show();
  if (time - keptAt > KEEP_EVERY_MS) keepInAddress();
  if (now >= slider.max) setPlaying(false);
  else frame = requestAnimationFrame(advance);
}

async function begin() {
  const dots = { mode: "markers+text", textposition: "top center", hoverinfo: "text", marker: { size: 14, line: { color: "#1d2733", width: 1 } } };
  await Plotly.addTraces(plan, [{ mode: "lines", x: [], y: [], hoverinfo: "skip", line: { color: "rgba(29,39,51,0.3)", width: 2 } }, { x: [], y: [], ...dots }]);
  slider.addEventListener("input", () => ((now = Number(slider.value)), show()));
  form.addEventListener("change", keepInAddress);
  play.addEventListener("click", () => setPlaying(play.ariaPressed !== "true"));
  show();
}

if (plan.matches("[data-drawn]")) begin();
else document.addEventListener("charts:drawn", begin, { once: true });
