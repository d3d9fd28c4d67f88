// The browser keeps a participant's personal link, so that the study's own link leads them back to it.
// The server never sees this, and private modes may refuse storage.
"use strict";

try {
  const { key, path } = document.currentScript.dataset;
  if (path) localStorage.setItem(key, path);
  else if (localStorage.getItem(key)) location.replace(localStorage.getItem(key));
} catch (error) {}
