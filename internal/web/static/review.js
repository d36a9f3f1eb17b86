// Comments on the lines of a diff, which are fields of the verdict form, and the live output of agents.

// A field is named line:SIDE:NUMBER:PATH, where SIDE is old or new.
const fieldPattern = /^line:(old|new):(\d+):(.*)$/s;

function getFieldName(row) {
  const [oldNumber, newNumber] = [...row.children].map((cell) => cell.dataset.number);
  return `line:${newNumber ? "new:" + newNumber : "old:" + oldNumber}:${row.closest("[data-path]").dataset.path}`;
}

function findRow(side, number, path) {
  const file = [...document.querySelectorAll("[data-path]")].find((element) => element.dataset.path === path);
  return file?.querySelector(`.code > :nth-child(${side === "old" ? 1 : 2})[data-number="${number}"]`)?.parentElement;
}

/** Returns the field of a line, which it creates below that line or, if the line is not displayed, in the form. */
function ensureField(form, name) {
  const [, side, number, path] = name.match(fieldPattern);
  if (form.elements[name]) return form.elements[name];
  const editor = document.getElementById("line-comment").content.firstElementChild.cloneNode(true);
  const field = editor.querySelector("textarea");
  field.name = name;
  field.setAttribute("form", form.id);
  field.dataset.caption = editor.querySelector("span").textContent = `${path}:${number}`;
  const row = findRow(side, number, path);
  if (row) row.after(editor);
  else document.getElementById("other-comments").append(editor);
  return field;
}

function focusRow(row) {
  if (!row) return;
  row.tabIndex = -1;
  row.closest("details").open = true;
  row.focus();
}

function handleDiffKey(event, form) {
  if (event.target.matches(".line-comment textarea") && event.key === "Escape") {
    event.preventDefault();
    return focusRow(event.target.closest("[data-path] .line-comment")?.previousElementSibling);
  }
  if (event.target.matches("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const row = event.target.closest(".code");
  const step = { j: 1, k: -1, "]": 1, "[": -1 }[event.key];
  if (step && "jk".includes(event.key)) {
    const rows = [...document.querySelectorAll("details[open] .code")];
    focusRow(rows[row ? rows.indexOf(row) + step : 0]);
  } else if (step) {
    const files = [...document.querySelectorAll("[data-path]:has(.code)")];
    focusRow(files[row ? files.indexOf(row.closest("[data-path]")) + step : 0]?.querySelector(".code"));
  } else if (row && form && ["c", "Enter"].includes(event.key)) {
    ensureField(form, getFieldName(row)).focus();
  } else {
    return;
  }
  event.preventDefault();
}

export function handleReview() {
  if (!document.querySelector(".diff")) return;
  const getForm = () => document.querySelector("form.verdict");
  document.addEventListener("keydown", (event) => handleDiffKey(event, getForm()), { capture: true });
  document.addEventListener("click", ({ target }) => {
    if (target.matches(".code > [data-number]") && getForm()) ensureField(getForm(), getFieldName(target.parentElement)).focus();
  });
  document.addEventListener("restore", ({ target, detail }) => detail.filter((name) => fieldPattern.test(name)).forEach((name) => ensureField(target, name)));
  document.addEventListener("focusout", ({ target }) => {
    if (target.matches(".line-comment textarea") && !target.value) setTimeout(() => target === document.activeElement || target.closest(".line-comment").remove());
  });
  document.addEventListener("reset", ({ target }) => {
    if (target === getForm()) document.querySelectorAll(".line-comment").forEach((editor) => editor.remove());
  });
}

/** Polls the URL in each data-output, since an agent's log grows without a change to the board. */
export async function followOutput() {
  for (const element of document.hidden ? [] : [...document.querySelectorAll("[data-output]")].filter((e) => !e.closest("details:not([open])"))) {
    const text = await fetch(element.dataset.output).then((response) => (response.ok ? response.text() : null)).catch(() => null);
    if (text === null || text === element.textContent) continue;
    const isAtEnd = element.scrollTop + element.clientHeight >= element.scrollHeight - 4;
    element.textContent = text;
    if (isAtEnd) element.scrollTop = element.scrollHeight;
  }
  setTimeout(followOutput, 1000);
}
