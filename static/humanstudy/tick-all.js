// The box in the ledger's header ticks every person on the page.
document.getElementById("tick-all").addEventListener("change", ({ target }) => {
  for (const box of target.form.querySelectorAll('[name="person"]')) box.checked = target.checked;
});
