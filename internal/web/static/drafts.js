// Stores unsent forms. The server keeps them, because each start of kata ui may have another origin.
// sessionStorage holds a change only until the server has acknowledged it.
import { getFieldKey, getValue, hasEdits, isEdited, isPinned, listFields, listPins, listWriteForms, setValue, updatePins } from "./fields.js";

const base = document.body.dataset.base;
const pendingKey = "kata-pending-drafts";
/** Maps a form's id to its draft. */
const drafts = new Map();
/** Maps a form's id to a change that the server has not acknowledged. A change without fields is a deletion. */
const pending = new Map(JSON.parse(sessionStorage.getItem(pendingKey) ?? "[]"));
const restoredForms = new WeakSet();
let isUploading = false;

const getPagePath = () => location.pathname.slice(base.length);

async function uploadPending() {
  try {
    sessionStorage.setItem(pendingKey, JSON.stringify([...pending]));
  } catch {
    // The draft exceeds the quota, so only the server stores it.
  }
  const [draft] = pending.values();
  if (!draft || isUploading) return;
  isUploading = true;
  const body = JSON.stringify(draft);
  const response = await fetch(base + "/drafts", { method: "POST", body, keepalive: body.length < 16_000 }).catch(() => null);
  isUploading = false;
  if (!response?.ok) return; // The next change or page update retries.
  if (pending.get(draft.name) === draft) pending.delete(draft.name);
  uploadPending();
}

function storeDraft(draft) {
  if (draft.fields) drafts.set(draft.name, draft);
  else if (!drafts.delete(draft.name)) return;
  pending.set(draft.name, draft);
  uploadPending();
}

export function removeDraft(name) {
  storeDraft({ name, issue: drafts.get(name)?.issue });
}

export function saveDraft(form) {
  if (!hasEdits(form)) return removeDraft(form.id);
  const edited = listFields(form).filter(isEdited);
  const texts = edited.filter((field) => field.matches("textarea, [name=title]") && field.value);
  storeDraft({
    name: form.id,
    issue: form.closest("[data-issue]")?.dataset.issue,
    page: getPagePath(),
    key: form.elements.key.value,
    text: texts.map((field) => (field.dataset.caption ? field.dataset.caption + "\n" : "") + field.value).join("\n\n"),
    fields: Object.fromEntries(edited.map((field) => [getFieldKey(field), String(getValue(field))])),
    pins: Object.fromEntries(listPins(form).filter(isPinned).map((pin) => [pin.name, pin.value])),
  });
}

function restoreForm(form, draft) {
  // A listener may create the fields that the page does not render, such as comments on lines.
  form.dispatchEvent(new CustomEvent("restore", { bubbles: true, detail: Object.keys(draft.fields) }));
  for (const field of listFields(form)) {
    const value = draft.fields[getFieldKey(field)];
    if (value !== undefined) setValue(field, typeof getValue(field) === "boolean" ? value === "true" : value);
  }
  for (const pin of listPins(form)) pin.value = draft.pins?.[pin.name] ?? pin.value;
  form.elements.key.value = draft.key;
  form.closest("details")?.setAttribute("open", "");
  updatePins(form);
}

/** Shows the text of each draft for this page or issue whose form no longer exists. */
function showOrphans() {
  const container = document.getElementById("orphans");
  const pageIssue = document.querySelector("main > [data-issue]")?.dataset.issue;
  const isOrphan = (draft) => draft.text && draft.issue && !document.getElementById(draft.name) && (draft.page === getPagePath() || draft.issue === pageIssue);
  const orphans = [...drafts.values()].filter(isOrphan);
  for (const card of [...container.children]) {
    if (!orphans.some((draft) => draft.name === card.dataset.orphan)) card.remove();
  }
  for (const draft of orphans.filter(({ name }) => ![...container.children].some((card) => card.dataset.orphan === name))) {
    const card = document.getElementById("orphan").content.firstElementChild.cloneNode(true);
    const issuePath = `${base}/issues/${encodeURIComponent(draft.issue.toLowerCase())}`;
    card.dataset.orphan = draft.name;
    card.action = issuePath + "/comment";
    card.elements.key.value = draft.key;
    card.elements.text.value = card.querySelector(".literal").textContent = draft.text;
    card.querySelector("[data-link=issue]").href = issuePath;
    card.querySelector("[data-link=page]").href = base + "/" + draft.page.replace(/^\/+/, "");
    card.querySelector("[data-link=page]").hidden = draft.page === getPagePath();
    container.append(card);
  }
}

/** Fills in the forms that have appeared since the last call. */
export function restoreDrafts() {
  for (const form of listWriteForms()) {
    const isNew = !restoredForms.has(form);
    restoredForms.add(form);
    updatePins(form);
    if (isNew && hasEdits(form)) saveDraft(form);
    else if (isNew && drafts.has(form.id)) restoreForm(form, drafts.get(form.id));
  }
  showOrphans();
  uploadPending();
}

export async function loadDrafts() {
  const stored = await fetch(base + "/drafts").then((response) => response.json()).catch(() => []);
  for (const draft of [...stored, ...pending.values()]) {
    if (draft.fields) drafts.set(draft.name, draft);
    else drafts.delete(draft.name);
  }
  restoreDrafts();
}
