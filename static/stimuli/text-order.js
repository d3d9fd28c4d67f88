// Lets the researcher order the text's columns. A form sends ticked boxes in the order in which they stand.
const list = document.getElementById("id_text");

for (const box of list.querySelectorAll("input")) {
  const row = box.closest("div");
  const button = document.createElement("button");
  button.type = "button";
  button.textContent = "↑";
  button.title = button.ariaLabel = `${list.closest("[data-earlier]").dataset.earlier}: ${box.value}`;
  button.addEventListener("click", () => {
    const rows = [...list.children];
    const earlier = rows.slice(0, rows.indexOf(row)).findLast((other) => other.querySelector(":checked"));
    earlier?.before(row);
    button.focus();
  });
  row.append(button);
}
