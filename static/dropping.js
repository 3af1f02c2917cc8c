// The drop area: files or folders that are dropped anywhere on the page, or chosen in it, are sent at once.

(() => {
  const MAX_FILES = 100; // which Django takes in one request
  const form = document.getElementById("drop"), input = form.elements.files;

  function send() {
    input.setCustomValidity(input.files.length > MAX_FILES ? `These are over ${MAX_FILES} files. Zip them, and drop that.` : "");
    form.closest("details")?.setAttribute("open", "");
    if (input.files.length) form.requestSubmit(form.querySelector("button"));
  }

  async function filesIn(entry) {
    if (entry.name.startsWith(".")) return [];
    if (entry.isFile) return [await new Promise((found, failed) => entry.file(found, failed))];
    const reader = entry.createReader(), files = [];
    for (let some; (some = await new Promise((found, failed) => reader.readEntries(found, failed))).length; )
      for (const inner of some) files.push(...(await filesIn(inner)));
    return files;
  }

  // Another file field of the page keeps what is dropped on it.
  const isForHere = ({ dataTransfer, target }) => dataTransfer.types.includes("Files") && (target === input || target.type !== "file");

  document.addEventListener("dragover", (event) => {
    form.classList.toggle("dragged-over", isForHere(event));
    if (isForHere(event)) event.preventDefault();
  });
  document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || form.classList.remove("dragged-over"));
  document.addEventListener("drop", async (event) => {
    form.classList.remove("dragged-over");
    if (!isForHere(event)) return;
    event.preventDefault();
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    const dropped = items.map((item) => (item.webkitGetAsEntry()?.isDirectory ? filesIn(item.webkitGetAsEntry()) : item.getAsFile()));
    const chosen = new DataTransfer();
    for (const file of (await Promise.all(dropped)).flat()) chosen.items.add(file);
    input.files = chosen.files;
    send();
    if (chosen.files.length) return;
    input.setCustomValidity("This folder has no files.");
    input.reportValidity();
  });
  document.addEventListener("click", ({ target }) => target.matches("a[href='#drop']") && input.click());
  input.addEventListener("change", send);
  form.classList.add("sends-itself");
})();
