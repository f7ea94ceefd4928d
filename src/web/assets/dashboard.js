// The pages work without this. It searches as you type, sorts in place and keeps live pages fresh,
// all by asking the server for the page and swapping one part of it.
"use strict";

const TYPING_PAUSE_MS = 150;
const REFRESH_PATIENCE_MS = 15_000;
let freshAt = new Date();
let nextRefresh;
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

// Changes only what differs, so that the focus, a search's text and what is unfolded all stay.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || !(old instanceof Element)) return old.replaceWith(fresh);
  if (old.matches(".search") && fresh.matches(".search")) return;
  for (const { name } of [...old.attributes]) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const [olds, news] = [old, fresh].map((it) => [...it.childNodes]);
  news.forEach((node, index) => (olds[index] ? patch(olds[index], node) : old.append(node)));
  for (const node of olds.slice(news.length)) node.remove();
}

// Returns why the part is not fresh, if it is not.
async function refresh(part) {
  if (!getSelection().isCollapsed && !document.activeElement?.matches("input")) {
    return "it holds still while text is selected";
  }
  const url = location.href;
  let answer, page;
  try {
    answer = await fetch(url, { signal: AbortSignal.timeout(REFRESH_PATIENCE_MS) });
    page = new DOMParser().parseFromString(await answer.text(), "text/html");
  } catch {
    return "the server does not answer";
  }
  const fresh = page.getElementById(part.id);
  if (answer.ok && fresh) {
    // A search or a sort that came meanwhile has brought newer rows.
    if (url === location.href) patch(part, fresh);
    return;
  }
  if (document.querySelector(".account form") && page.querySelector(".account a")) {
    return "your sign-in has ended. Reload the page to sign in";
  }
  const title = page.querySelector("#main h1")?.textContent;
  return title ? `the server says “${title}”` : `the server answers ${answer.status}`;
}

async function keepFresh() {
  clearTimeout(nextRefresh);
  const part = document.querySelector("[data-refresh]");
  if (!part || document.hidden) return;
  const cause = await refresh(part);
  if (!cause) freshAt = new Date();
  const notice = document.getElementById("stale");
  const words = cause ? `Not updated since ${freshAt.toLocaleTimeString()}: ${cause}.` : "";
  if (notice.textContent !== words) notice.textContent = words;
  notice.hidden = !cause;
  planRefresh();
}

function planRefresh() {
  clearTimeout(nextRefresh);
  const seconds = document.querySelector("[data-refresh]")?.dataset.refresh;
  if (seconds) nextRefresh = setTimeout(keepFresh, seconds * 1000);
}

document.addEventListener("visibilitychange", keepFresh);
planRefresh();
