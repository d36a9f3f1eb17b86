// Updates the DOM to match a newer copy of the page, preserving focus, scroll positions, open panels and input.
import { getDefault, hasEdits, isEdited, listWriteForms, setValue } from "./fields.js";

// These attributes are state of this tab, which the server does not know.
const clientAttributes = ["open", "aria-busy", "readonly", "data-changed", "aria-expanded", "aria-activedescendant"];

/** Reports whether removing a node would lose input, or send the next keystrokes to the shortcuts. */
function isInUse(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return false;
  const isTyping = node.contains(document.activeElement) && document.activeElement.matches("textarea, input[type=text], select");
  return isTyping || (node.matches("form[method=post]") ? [node] : listWriteForms(node)).some(hasEdits);
}

/** Makes `current` equal to `fresh`, whose nodes it may adopt. An element with data-keep belongs to a script. */
export function morphNode(current, fresh) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== fresh.nodeValue) current.nodeValue = fresh.nodeValue;
  } else if (current.hasAttribute("data-pin")) {
    current.dataset.latest = fresh.value;
  } else if (!current.hasAttribute("data-keep") && !current.isEqualNode(fresh)) {
    const followsServer = current.matches("textarea, select, input:not([type=hidden], [type=file])") && current !== document.activeElement && !isEdited(current);
    copyAttributes(current, fresh);
    copyChildren(current, fresh);
    if (followsServer) setValue(current, getDefault(current));
  }
}

function copyAttributes(current, fresh) {
  for (const name of current.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !clientAttributes.includes(name)) current.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (current.getAttribute(name) !== value && !clientAttributes.includes(name)) current.setAttribute(name, value);
  }
}

// Children are paired by id, and those without one by their tag and order.
function copyChildren(current, fresh) {
  const getKey = (node) => node.nodeName + "#" + (node.getAttribute?.("id") ?? "");
  const unpaired = Map.groupBy(current.childNodes, getKey);
  const expected = [...fresh.childNodes].map((node) => {
    const match = unpaired.get(getKey(node))?.shift();
    if (match) morphNode(match, node);
    return match ?? node;
  });
  const retained = new Set();
  for (const node of [...unpaired.values()].flat()) {
    if (isInUse(node)) {
      node.classList.add("outdated");
      retained.add(node);
    } else {
      node.remove();
    }
  }
  let position = current.firstChild;
  for (const node of expected) {
    while (retained.has(position)) position = position.nextSibling;
    if (node === position) position = position.nextSibling;
    else if (node.parentNode === current && current.moveBefore) current.moveBefore(node, position);
    else current.insertBefore(node, position);
  }
}
