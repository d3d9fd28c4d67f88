// Keeps the ticks of a stimulus set while the researcher pages, searches and opens items.
const form = document.getElementById("items");
const { key } = form.dataset;
const ticked = () => new Set(JSON.parse(sessionStorage.getItem(key)));

function show() {
  const all = ticked();
  for (const box of form.querySelectorAll('[name="strike"]')) box.checked = all.has(box.value);
  document.getElementById("ticked").textContent = all.size ? `(${all.size})` : "";
}

form.addEventListener("change", ({ target }) => {
  const all = ticked();
  if (target.checked) all.add(target.value);
  else all.delete(target.value);
  sessionStorage.setItem(key, JSON.stringify([...all]));
  show();
});
form.addEventListener("formdata", ({ formData }) => {
  for (const value of ticked()) formData.append("strike", value);
  sessionStorage.removeItem(key);
});
addEventListener("pageshow", show);
