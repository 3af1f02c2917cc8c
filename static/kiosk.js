// Keeps the field ready for the scanner, and clears the screen for the next person.

const field = document.querySelector("[name=code]");
document.addEventListener("keydown", () => field.focus(), true);
const { resetAfter } = field.form.dataset;
if (resetAfter) setTimeout(() => field.value || location.replace(location.pathname), resetAfter * 1000);
