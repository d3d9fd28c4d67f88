// The browser keeps a participant's personal link, so that the study's own link leads them back to it.
// The server never sees this, and private modes may refuse storage.
"use strict";

try {
  const { key, path, entry, known } = document.currentScript.dataset;
  const HANDED_OVER = "iwlab handed over";
  const find = (id) => document.getElementById(id);

  // Each step of the history notes how many hand-overs came before it. After another, it shows nothing.
  const handOvers = () => localStorage.getItem(HANDED_OVER) || "0";
  if (path && !history.state) history.replaceState(handOvers(), "");

  const update = () => {
    const kept = localStorage.getItem(key);
    if (path && history.state !== handOvers()) {
      document.documentElement.hidden = true;
      location.replace(entry);
    } else if (path) localStorage.setItem(key, path);
    else if (kept && known !== undefined) location.replace(kept);
    else if (find("returning")) {
      find("go-on").href = kept;
      find("returning").hidden = !kept;
      find("page").hidden = Boolean(kept);
    }
  };

  const handOver = ({ target }) => {
    if (target.dataset.confirm && !confirm(target.dataset.confirm)) return;
    localStorage.setItem(HANDED_OVER, Number(handOvers()) + 1);
    localStorage.removeItem(key);
    sessionStorage.clear();
    update();
  };

  update();
  addEventListener("pageshow", update);
  addEventListener("storage", (event) => (!path || event.key === HANDED_OVER) && update());
  addEventListener("DOMContentLoaded", () => {
    update();
    if (!find("hand-over")) return;
    find("hand-over").hidden = false;
    find("hand-over").addEventListener("click", handOver);
  });
} catch (error) {}
