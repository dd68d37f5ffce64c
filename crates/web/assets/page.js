// @ts-check
// The theme switch, copy buttons and refreshing. Every page works without them.
"use strict";

const PAUSE_MS = 3000;
/** A slow page is fetched less often, so that an open tab takes a small share of the machine. */
const REST_PER_WORK = 20;
/** A server that is suspended keeps the connection open, and never answers. */
const OFFLINE_AFTER_MS = 4000;
const LONGEST_WAIT_MS = 60000;
const root = document.documentElement;
let isPaused = false;
let isOffline = false;
let lastWorkMs = 0;

root.classList.add("js");
try {
  root.dataset.theme = localStorage.getItem("theme") ?? "";
} catch {
  // Storage is switched off, so the system's theme holds.
}

/** @returns {void} */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = chosen === system ? "" : chosen;
  localStorage.setItem("theme", root.dataset.theme);
}

/** @returns {void} */
function showState() {
  const button = document.getElementById("live");
  if (button) button.textContent = button.dataset.state = isPaused ? "Paused" : isOffline ? "Offline" : "Live";
}

/** @param {boolean} hasAnswered @returns {void} */
function noteServer(hasAnswered) {
  isOffline = !hasAnswered;
  showState();
}

/** @param {Element} button @returns {Promise<void>} */
async function copy(button) {
  const code = button.previousElementSibling ?? button;
  try {
    await navigator.clipboard.writeText(code.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    getSelection()?.selectAllChildren(code);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

/**
 * What makes an element the same one in the next version of the page. Those with the same key are matched in order.
 * @param {Element} element @returns {string}
 */
function keyOf(element) {
  return `${element.tagName} ${element.getAttribute("data-key") ?? element.id}`;
}

/**
 * Changes only what differs, so that focus, scrolling and opened sections stay as the reader left them.
 * @param {Element} shown @param {Element} fresh @returns {void}
 */
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open") continue;
    if (value === null) shown.removeAttribute(name);
    else if (value !== shown.getAttribute(name)) shown.setAttribute(name, value);
  }
  const spare = Map.groupBy([...shown.children].reverse(), keyOf);
  const pairs = [...fresh.childNodes].map((node) => ({ node, old: node instanceof Element && spare.get(keyOf(node))?.pop() }));
  spare.forEach((gone) => gone.forEach((element) => element.remove()));

  let next = shown.firstChild;
  const dropText = () => {
    while (next && !(next instanceof Element)) {
      const text = next;
      next = next.nextSibling;
      text.remove();
    }
  };
  for (const { node, old } of pairs) {
    if (old) dropText();
    if (old ? old === next : node instanceof Text && node.isEqualNode(next)) next = next?.nextSibling ?? null;
    else shown.insertBefore(old || node, next);
    if (old && node instanceof Element) update(old, node);
  }
  dropText();
}

/**
 * Makes a change, and leaves what the reader was looking at in the same place on the screen.
 * @param {Element} main @param {() => void} change @returns {void}
 */
function keepingPlace(main, change) {
  const focused = document.activeElement;
  const marks = [...(focused ? [focused] : []), ...main.querySelectorAll("[id], [data-key]")]
    .map((element) => ({ element, box: element.getBoundingClientRect() }))
    .filter(({ element, box }) => element !== main && main.contains(element) && box.bottom > 0 && box.top < innerHeight);
  // What has the focus; else what begins in the upper half of the screen; else the innermost thing that fills it.
  const begunAbove = marks.filter(({ box }) => box.top < 0).reverse();
  const near = marks.filter(({ element, box }) => element === focused || (box.top >= 0 && box.top < innerHeight / 2));
  const isAtTop = scrollY === 0;
  change();
  const mark = [...near, ...begunAbove].find(({ element }) => element.isConnected);
  if (mark && !isAtTop) scrollBy(0, mark.element.getBoundingClientRect().top - mark.box.top);
  // An element that was moved among its siblings has lost the focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** @returns {Promise<void>} */
async function refresh() {
  const started = performance.now();
  if (!isPaused && !document.hidden) {
    const late = setTimeout(noteServer, OFFLINE_AFTER_MS, false);
    try {
      const html = await (await fetch(location.href, { signal: AbortSignal.timeout(LONGEST_WAIT_MS) })).text();
      const page = new DOMParser().parseFromString(html, "text/html");
      const shown = document.getElementById("main");
      const fresh = page.getElementById("main");
      if (shown && fresh && !isPaused) {
        document.title = page.title;
        keepingPlace(shown, () => update(shown, fresh));
      }
      noteServer(fresh !== null);
    } catch {
      noteServer(false);
    }
    clearTimeout(late);
  }
  // One slow answer, such as that of a server that has just woken, is no reason to rest.
  const workMs = performance.now() - started;
  setTimeout(refresh, Math.min(LONGEST_WAIT_MS, Math.max(PAUSE_MS, REST_PER_WORK * Math.min(workMs, lastWorkMs))));
  lastWorkMs = workMs;
}

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  if (button?.id === "theme") switchTheme();
  else if (button?.matches(".copy")) copy(button);
  else if (button?.id === "live") {
    isPaused = !isPaused;
    showState();
  }
});
setTimeout(refresh, PAUSE_MS);
