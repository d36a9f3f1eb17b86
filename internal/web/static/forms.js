// Submits forms without leaving the page.
import { removeDraft, restoreDrafts, saveDraft } from "./drafts.js";
import { listFields, updatePins } from "./fields.js";
import { refreshPage } from "./live.js";

const base = document.body.dataset.base;
let toastTimer;

/** Shows a status message, with a button that reverts undoCommit if that is given. */
export function showToast(text, undoCommit) {
  const toast = document.getElementById("toast");
  const undo = document.getElementById("undo");
  toast.querySelector("[role=status]").textContent = text;
  undo.querySelector(".problem").textContent = "";
  undo.elements.commit.value = undoCommit ?? "";
  undo.hidden = !undoCommit;
  toast.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), undoCommit ? 30_000 : 4000);
}

// Text that is typed during a request would be cleared when it succeeds.
function setBusy(form, isBusy) {
  form.ariaBusy = isBusy ? "true" : null;
  listFields(form).forEach((field) => (field.readOnly = isBusy));
}

function showProblem(form, code, text) {
  const problem = form.querySelector(".problem");
  problem.dataset.code = code;
  problem.textContent = text;
}

async function handleRefusal(form, code, text) {
  // The message asks the user to read the change, after which the same input is accepted.
  if (code === "stale_form") {
    await refreshPage();
    updatePins(form, { force: true });
  } else if (code === "idempotency_mismatch") {
    form.elements.key.value = crypto.randomUUID();
  }
  saveDraft(form);
  showProblem(form, code, text);
}

async function submitForm(form, url, submitter) {
  showProblem(form, "", "");
  const data = new FormData(form, submitter);
  let response, text;
  try {
    const body = form.enctype === "multipart/form-data" ? data : new URLSearchParams(data);
    response = await fetch(url, { method: "POST", body, headers: { Accept: "text/plain" } });
    text = await response.text();
  } catch {
    return showProblem(form, "", "kata ui does not answer, so this may not have been saved. Your text is still here, and it is safe to send again.");
  }
  if (!response.ok) return handleRefusal(form, response.headers.get("Kata-Code") ?? "", text);
  form.reset();
  const undoCommit = response.headers.get("Kata-Undo");
  if (form.hasAttribute("data-leaves")) {
    sessionStorage.setItem("kata-toast", JSON.stringify([text, undoCommit]));
    return location.assign(response.headers.get("Location"));
  }
  form.closest("details")?.removeAttribute("open");
  if (form.contains(document.activeElement)) document.activeElement.blur();
  showToast(text, undoCommit);
  await refreshPage();
}

async function submitOnce(form, url, submitter) {
  if (form.ariaBusy) return;
  setBusy(form, true);
  await submitForm(form, url, submitter).finally(() => setBusy(form, false));
}

function resetForm(form) {
  removeDraft(form.dataset.orphan ?? form.id);
  form.elements.key.value = crypto.randomUUID();
  showProblem(form, "", "");
  if (form.closest(".outdated")) {
    if (form.contains(document.activeElement)) document.activeElement.blur();
    refreshPage();
  }
  setTimeout(restoreDrafts); // The browser resets the fields after this event.
}

export function handleForms() {
  const isWrite = (form) => form?.getAttribute("method") === "post";
  document.addEventListener("input", ({ target: { form } }) => {
    if (!isWrite(form)) return;
    updatePins(form);
    saveDraft(form);
  });
  document.addEventListener("reset", ({ target }) => isWrite(target) && resetForm(target));
  document.addEventListener("submit", (event) => {
    if (!isWrite(event.target)) return;
    event.preventDefault();
    submitOnce(event.target, event.target.getAttribute("action"), event.submitter);
  });
  document.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-as-comment]")) return;
    submitOnce(target.form, `${base}/issues/${target.closest("[data-issue]").dataset.issue.toLowerCase()}/comment`);
  });
  // An outdated form that was retained only for its focus is removed once it loses it.
  document.addEventListener("focusout", ({ target }) => target.closest(".outdated") && refreshPage());
  const toast = sessionStorage.getItem("kata-toast");
  sessionStorage.removeItem("kata-toast");
  if (toast) showToast(...JSON.parse(toast));
}
