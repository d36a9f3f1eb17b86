// Reads and writes the state of forms. A field is edited when its value differs from the one that the server rendered.

const isToggle = (field) => field.type === "radio" || field.type === "checkbox";

/** Lists the fields that a draft stores. data-transient excludes one, such as a selection. */
export const listFields = (form) => [...form.elements].filter((field) =>
  field.name && field.matches("textarea, select, input:not([type=hidden], [type=file])") && !field.hasAttribute("data-transient"));

export const getFieldKey = (field) => (isToggle(field) ? `${field.name}=${field.value}` : field.name);

export const getValue = (field) => (isToggle(field) ? field.checked : field.value);

export function setValue(field, value) {
  if (isToggle(field)) field.checked = value;
  else if (field.value !== value) field.value = value;
}

export function getDefault(field) {
  if (isToggle(field)) return field.defaultChecked;
  if (field.matches("select")) return (field.querySelector("[selected]") ?? field.options[0]).value;
  return field.defaultValue;
}

export const isEdited = (field) => getValue(field) !== getDefault(field);

export const hasEdits = (form) => listFields(form).some(isEdited);

/**
 * Lists the hidden inputs that record what the user saw before editing, such as the question being answered.
 * data-pin names the field that holds the input at that value, or is empty for any field.
 */
export const listPins = (form) => [...form.querySelectorAll("[data-pin]")];

export const isPinned = (pin) => listFields(pin.form).some((field) => isEdited(field) && [field.name, ""].includes(pin.dataset.pin));

// The server merges the edits of a list with concurrent ones, for which it needs the original value.
const isMerging = (pin) => pin.hasAttribute("data-merges");

/** Moves each pin that no edit holds to its latest value, and marks the form if one is behind. */
export function updatePins(form, { force = false } = {}) {
  for (const pin of listPins(form)) {
    pin.dataset.latest ??= pin.value;
    if ((force && !isMerging(pin)) || !isPinned(pin)) pin.value = pin.dataset.latest;
  }
  form.toggleAttribute("data-changed", listPins(form).some((pin) => !isMerging(pin) && pin.value !== pin.dataset.latest));
}

export const listWriteForms = (root = document) => [...root.querySelectorAll("form[method=post]")];
