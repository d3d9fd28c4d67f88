let submittedAt = 0;

// Keeps an element with an id and data-refresh="SECONDS" current. Once the server's copy of it
// has lost that attribute, or is gone, the work is over and the whole page reloads.
async function refresh(element) {
  await new Promise((resolve) => setTimeout(resolve, element.dataset.refresh * 1000));
  let page;
  try {
    const response = await fetch(location.href);
    if (response.status >= 500) return refresh(element);
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    return refresh(element);
  }
  // A reload would cancel the way to the page that a form has just asked for.
  if (Date.now() - submittedAt < 10000) return refresh(element);
  const fresh = page.getElementById(element.id);
  if (!fresh?.dataset.refresh) return location.reload();
  if (fresh.textContent === element.textContent) return refresh(element);
  element.replaceWith(fresh);
  fresh.dispatchEvent(new Event("iw:refreshed", { bubbles: true }));
  refresh(fresh);
}

document.querySelectorAll("[data-refresh]").forEach(refresh);

// data-confirm="QUESTION" on a button asks before its form is sent.
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  else submittedAt = Date.now();
});
