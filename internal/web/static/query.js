// The query field, with its suggestions, and the selection of issues for a bulk edit.
import { refreshPage } from "./live.js";

const base = document.body.dataset.base;

/** Shows the results of the filter form, and leaves the focus in its field. */
function applyFilter(form) {
  const parameters = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ""));
  history.replaceState(null, "", form.action + (parameters.size ? "?" + parameters : ""));
  // A selection of every match must not silently extend to another query's.
  document.getElementById("bulk")?.reset();
  refreshPage();
}

function handleSuggestions(field, list) {
  let request;
  const getActive = () => list.querySelector("[aria-selected=true]");
  const showOptions = (options) => {
    list.replaceChildren(...options);
    field.ariaExpanded = String(options.length > 0);
    field.removeAttribute("aria-activedescendant");
  };
  const closeList = () => {
    request?.abort();
    showOptions([]);
  };
  const loadOptions = async () => {
    closeList();
    request = new AbortController();
    const url = `${base}/suggestions?${new URLSearchParams({ q: field.value.slice(0, field.selectionStart) })}`;
    const suggestions = await fetch(url, { signal: request.signal }).then((response) => response.json()).catch(() => null);
    if (!suggestions) return;
    showOptions(suggestions.map(({ term, note, completed }, index) => {
      const option = Object.assign(document.createElement("li"), { id: "suggestion-" + index, role: "option" });
      option.dataset.completed = completed;
      option.append(Object.assign(document.createElement("code"), { textContent: term }), Object.assign(document.createElement("span"), { textContent: note }));
      return option;
    }));
  };
  const acceptOption = (option) => {
    field.setRangeText(option.dataset.completed, 0, field.selectionStart, "end");
    field.dispatchEvent(new Event("input", { bubbles: true }));
  };
  field.addEventListener("input", loadOptions);
  field.addEventListener("focus", loadOptions);
  field.addEventListener("blur", closeList);
  field.addEventListener("keydown", (event) => {
    const options = [...list.children];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && options.length) {
      const next = options.at((Math.max(options.indexOf(getActive()), -Math.max(step, 0)) + step) % options.length);
      options.forEach((option) => (option.ariaSelected = String(option === next)));
      field.setAttribute("aria-activedescendant", next.id);
      next.scrollIntoView({ block: "nearest" });
    } else if (["Enter", "Tab"].includes(event.key) && getActive()) {
      acceptOption(getActive());
    } else {
      return;
    }
    event.preventDefault();
  });
  list.addEventListener("mousedown", (event) => {
    event.preventDefault(); // The field keeps the focus.
    const option = event.target.closest("li");
    if (option) acceptOption(option);
  });
}

function updateSelection() {
  const form = document.getElementById("bulk");
  if (!form) return;
  const boxes = [...document.querySelectorAll("[name=ref]")];
  const count = boxes.filter((box) => box.checked).length;
  const pageBox = document.getElementById("select-page");
  pageBox.checked = count > 0 && count === boxes.length;
  pageBox.indeterminate = count > 0 && !pageBox.checked;
  if (form.elements.all && !pageBox.checked) form.elements.all.checked = false;
  form.elements.value.placeholder = form.elements.action.selectedOptions[0].dataset.hint;
  document.getElementById("selected-count").textContent = `${form.elements.all?.checked ? form.elements.total.value : count} selected`;
}

export function handleQueries() {
  const form = document.getElementById("filters");
  if (!form) return;
  handleSuggestions(form.elements.query, document.getElementById("suggestions"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    document.activeElement.blur();
    refreshPage().then(() => document.querySelector("[data-item]")?.focus());
  });
  document.addEventListener("input", ({ target }) => {
    if (target.form === form) applyFilter(form);
    if (target.id === "select-page") document.querySelectorAll("[name=ref]").forEach((box) => (box.checked = target.checked));
    updateSelection();
  });
  document.addEventListener("reset", () => setTimeout(updateSelection));
  document.addEventListener("pageupdate", updateSelection);
}
