// Shows how much work the form would start, as it is filled in.
const form = document.getElementById("launch");

function showSize() {
  const { items = 0, once = 0, perSeed = 0 } = form.stimuli.selectedOptions[0]?.dataset ?? {};
  const seeds = Math.max(1, form.seeds.value || form.seeds.defaultValue);
  const prompts = items * (Number(once) + perSeed * seeds);
  const models = new Set([...new FormData(form).getAll("models"), ...form.model.value.split(/\s*[,，]\s*/)].filter(Boolean));
  const runs = models.size * (form.control.checked ? 2 : 1);
  for (const [name, count] of Object.entries({ items, prompts, runs, total: prompts * runs })) {
    document.getElementById(`size-${name}`).textContent = Number(count).toLocaleString("en");
  }
}

form.addEventListener("input", showSize);
addEventListener("pageshow", showSize);
