// Keyboard shortcuts. An element names its key in data-key; j, k, h and l move the focus among those with data-item.

const listVisible = (selector, root = document) => [...root.querySelectorAll(selector)].filter((e) => e.checkVisibility());

function moveFocus(step) {
  const items = listVisible("[data-item]");
  const focused = document.activeElement;
  const index = items.indexOf(focused.closest("[data-item]") ?? focused.closest("li, article")?.querySelector("[data-item]"));
  items[index < 0 ? 0 : index + step]?.focus();
}

function moveFocusToLane(step) {
  const lanes = listVisible(".lane").map((lane) => listVisible("[data-item]", lane)).filter((items) => items.length);
  const index = lanes.findIndex((items) => items.includes(document.activeElement));
  const next = lanes[index < 0 ? 0 : index + step];
  next?.[Math.min(lanes[index]?.indexOf(document.activeElement) ?? 0, next.length - 1)].focus();
}

function activateElement(element) {
  if (element.matches("input:not([type=checkbox]), textarea, select")) {
    element.focus();
  } else if (element.matches("summary")) {
    element.parentElement.open = true;
    (element.parentElement.querySelector("textarea") ?? element.parentElement.querySelector("input:not([type=hidden])"))?.focus();
  } else {
    element.click();
  }
}

// A control within data-issue acts on that issue. It gets a key only if that issue has the focus or is the
// subject of the page, so that a key never acts on another issue than the one that the user is looking at.
function triggerKey(key) {
  const getIssue = (element) => element?.closest("[data-issue]")?.dataset.issue;
  const focused = document.activeElement;
  const issue = getIssue(focused) ?? getIssue(document.querySelector("main > [data-issue]"));
  const selector = `[data-key="${CSS.escape(key)}"]`;
  const candidates = [...listVisible(selector, focused.closest("li, article") ?? document.createElement("p")), ...listVisible("main " + selector), ...listVisible(selector)];
  const target = candidates.find((element) => [issue, undefined].includes(getIssue(element)));
  const link = focused.closest("a[data-item]");
  if (target) activateElement(target);
  else if (link && issue && ["a", "c", "e"].includes(key)) location.assign(link.href + "#key-" + key);
  else return false;
  return true;
}

function handleFieldKey(event) {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    // A form with several outcomes has no default; data-choice is the button that gets the focus instead.
    const choice = target.form?.querySelector("[data-choice]");
    if (choice) choice.focus();
    else target.form?.requestSubmit();
  } else if (key === "Escape") {
    event.preventDefault();
    target.blur();
    target.closest(".alert, li")?.querySelector("[data-item]")?.focus();
  }
}

export function handleKeys() {
  const moves = { j: () => moveFocus(1), k: () => moveFocus(-1), l: () => moveFocusToLane(1), h: () => moveFocusToLane(-1) };
  let prefix = "";
  document.addEventListener("keydown", (event) => {
    if (event.isComposing || event.defaultPrevented) return;
    if (event.target.matches("input:not([type=checkbox]), textarea, select")) return handleFieldKey(event);
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const chord = prefix + event.key;
    prefix = chord === "g" ? "g " : "";
    if (Object.hasOwn(moves, chord)) moves[chord]();
    else if (triggerKey(chord)) event.preventDefault();
  });
  // The key was pressed on a row of another page. Without a request to answer, a comments.
  const [, key] = location.hash.match(/^#key-([ace])$/) ?? [];
  if (key) {
    history.replaceState(null, "", location.pathname);
    triggerKey(key) || triggerKey("c");
  }
}
