// Copies the personal link. The newer clipboard API is missing without HTTPS and in some apps' browsers.
"use strict";

const copy = document.getElementById("copy");
if (copy) {
  copy.hidden = false;
  copy.addEventListener("click", () => {
    getSelection().selectAllChildren(document.getElementById("link"));
    if (document.execCommand("copy")) copy.textContent = copy.dataset.done;
  });
}
