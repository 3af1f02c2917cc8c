// Moving anchors: choose one's row, then click where it is.

const rows = document.querySelector("#anchors tbody");
const anchorPlan = document.querySelector(".drawable");
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
let chosen;

function showAnchors() {
  const named = [...rows.rows].map((row) => [...row.querySelectorAll("input")].map((input) => input.value)).filter(([name, x, y]) => name && x && y);
  const update = { text: [named.map(([name]) => escaped(name))], x: [named.map((row) => +row[1])], y: [named.map((row) => +row[2])] };
  Plotly.restyle(anchorPlan, update, anchorPlan.data.length - 1);
}

function chooseFocusedRow() {
  chosen?.classList.remove("chosen");
  (chosen = document.activeElement.closest("tr")).classList.add("chosen");
}

// The table can be used before this script has loaded.
if (rows.contains(document.activeElement)) chooseFocusedRow();
rows.addEventListener("focusin", chooseFocusedRow);
rows.addEventListener("input", showAnchors);
document.getElementById("add-anchor").addEventListener("click", () => {
  rows.append(document.getElementById("blank").content.querySelector("tbody tr").cloneNode(true));
  rows.lastElementChild.querySelector("input").focus();
});
onPlanClick(anchorPlan, ([x, y]) => {
  if (!chosen) return;
  chosen.querySelector("[name=x]").value = x;
  chosen.querySelector("[name=y]").value = y;
  showAnchors();
});
