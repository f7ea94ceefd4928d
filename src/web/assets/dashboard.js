// The pages work without this. It searches as you type, sorts in place and keeps live pages fresh,
// all by asking the server for the page and swapping one part of it.
"use strict";

const TYPING_PAUSE_MS = 150;
let pending;
let typing;

async function swap(id, url) {
  pending?.abort();
  pending = new AbortController();
  const answer = await fetch(url, { signal: pending.signal });
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const [old, fresh] = [document, page].map((it) => it.getElementById(id));
  if (!answer.ok || !fresh) throw new Error(`the server answered ${answer.status}`);
  const focused = document.activeElement?.id;
  old.replaceWith(fresh);
  document.getElementById("json").href = page.getElementById("json").getAttribute("href");
  if (focused) document.getElementById(focused)?.focus();
}

async function show(url) {
  try {
    await swap("results", url);
  } catch (error) {
    // The page itself says what is wrong.
    if (error.name !== "AbortError") location.assign(url);
    return;
  }
  history.replaceState(null, "", url);
  const tally = document.querySelector("[data-tally]");
  document.querySelector(".search [role=status]").textContent = tally?.textContent ?? "";
}

function search(form) {
  clearTimeout(typing);
  const url = new URL(location);
  url.searchParams.set("q", form.elements.q.value);
  for (const name of ["page", "done"]) url.searchParams.delete(name);
  show(url);
}

document.addEventListener("input", ({ target }) => {
  if (!target.matches(".search input")) return;
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_PAUSE_MS, target.form);
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches(".search")) return;
  event.preventDefault();
  search(event.target);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("#results thead a, #results .chips a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  show(link.href);
});

document.addEventListener("keydown", (event) => {
  const field = document.querySelector(".search [name=q]");
  const isTyping = event.target.matches("input, select, textarea");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || !field || isTyping) return;
  event.preventDefault();
  field.select();
  field.focus();
});

(function keepFresh() {
  const part = document.querySelector("[data-refresh]");
  if (!part) return;
  setTimeout(async () => {
    const isInUse = part.contains(document.activeElement) || !getSelection().isCollapsed;
    // After a failure the page stays as it is, until the next try.
    if (!document.hidden && !isInUse) await swap(part.id, location.href).catch(() => {});
    keepFresh();
  }, part.dataset.refresh * 1000);
})();
