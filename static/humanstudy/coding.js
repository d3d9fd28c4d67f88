// The coder's keys. Each presses the button or link whose data-key it is.
let isLeaving = false;

function keyOf(event) {
  // A French keyboard's digits need Shift, and an input method reports no letter, so the key's place is used then.
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code);
  if (digit) return digit[1];
  if (/^[a-z]$/i.test(event.key)) return event.key.toLowerCase();
  return /^Key([A-Z])$/.exec(event.code)?.[1].toLowerCase() ?? event.key;
}

document.addEventListener("keydown", (event) => {
  // A key that is held down would code answers that the coder has not read.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === keyOf(event));
  if (!control) return;
  event.preventDefault();
  control.click();
});

// A press while another answer loads would be taken for this one. If nothing has come after a few seconds, the coder
// can try again.
document.addEventListener("click", (event) => {
  if (!event.target.closest("[data-key]")) return;
  if (isLeaving) return event.preventDefault();
  isLeaving = true;
  setTimeout(() => (isLeaving = false), 5000);
});

// A page that the browser's Back button brings from memory would not show the choice that was made on it.
addEventListener("pageshow", (event) => event.persisted && location.reload());
