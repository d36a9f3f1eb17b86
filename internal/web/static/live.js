// Keeps the page up to date with the board.
import { morphNode } from "./morph.js";

const base = document.body.dataset.base;
let running = null;
let again = false;

/** Fetches the page again and shows the difference. Calls that overlap share one more round. */
export function refreshPage() {
  again = true;
  running ??= (async () => {
    try {
      while (again) {
        again = false;
        await loadPage();
        // A busy board should not keep the browser busy.
        if (again) await new Promise((resume) => setTimeout(resume, document.hidden ? 2000 : 100));
      }
    } catch {
      // The stream reports a stopped server, and the next change retries.
    } finally {
      running = null;
    }
  })();
  return running;
}

async function loadPage() {
  const address = location.href;
  const response = await fetch(address, { headers: { "Kata-Displayed-Diff": document.querySelector(".diff")?.id ?? "" } });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (address !== location.href || !fresh.getElementById("page")) return;
  const focused = document.activeElement;
  document.title = fresh.title;
  morphNode(document.getElementById("page"), fresh.getElementById("page"));
  if (focused !== document.activeElement && focused.isConnected) focused.focus({ preventScroll: true });
  document.dispatchEvent(new Event("pageupdate"));
}

function applyStatus({ online, version }) {
  document.documentElement.dataset.live = online ? "on" : "off";
  if (online && version > Number(document.getElementById("page").dataset.version)) refreshPage();
}

// A browser allows a server six connections, so one tab holds the stream and broadcasts to the others.
export function followBoard() {
  const tabs = new BroadcastChannel(base);
  let latest = null;
  tabs.onmessage = ({ data }) => {
    if (data) applyStatus(data);
    else if (latest) tabs.postMessage(latest);
  };
  tabs.postMessage(null);
  navigator.locks.request(base, () => {
    const broadcastStatus = (status) => {
      latest = status;
      tabs.postMessage(status);
      applyStatus(status);
    };
    const stream = new EventSource(base + "/changes");
    stream.onmessage = ({ data }) => broadcastStatus({ online: true, version: Number(data) });
    stream.onerror = () => broadcastStatus({ online: false });
    return new Promise(() => {}); // The lock is held for as long as the page lives.
  });
  // Ages such as "5m ago" change even when the board does not.
  setInterval(() => document.hidden || refreshPage(), 30_000);
  document.addEventListener("visibilitychange", () => document.hidden || refreshPage());
}
