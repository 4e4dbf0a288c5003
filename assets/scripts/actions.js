// Shows the server's escaped HTML, and reports clicks and keys on elements that have a data-action.
const FIRST_RETRY_MS = 3000;

// Streamlit drops an event when the next one stops its run. So actions are numbered, wait for the
// ones before them, and are sent again until the server confirms them.
class Outbox {
  sender = Math.random().toString(36).slice(2);
  unconfirmed = [];
  added = 0;
  sent = 0;

  add({ action, value = "" }) {
    this.unconfirmed.push({ number: ++this.added, action, value });
    if (this.unconfirmed.length === 1) this.send();
  }

  confirm(number) {
    this.unconfirmed = this.unconfirmed.filter((action) => action.number > number);
    if (number >= this.sent) this.send();
  }

  flush() {
    if (this.sent < this.added) this.send();
  }

  send(retryAfter = FIRST_RETRY_MS) {
    clearTimeout(this.retry);
    if (!this.unconfirmed.length) return;
    this.sent = this.added;
    this.trigger("actions", { sender: this.sender, actions: this.unconfirmed });
    this.resendAfter(retryAfter);
  }

  // Sending stops a run that is under way, which would lose its work and its messages.
  resendAfter(delay) {
    this.retry = setTimeout(() => {
      if (document.querySelector("[data-test-script-state=running]")) this.resendAfter(delay);
      else this.send(2 * delay);
    }, delay);
  }
}

function draw(root) {
  // A button that is replaced between press and release gets no click.
  if (root.pressed || root.shown === root.latest) return;
  const hadFocus = root.contains(root.getRootNode().activeElement);
  root.innerHTML = root.shown = root.latest;
  root.tabIndex = -1;
  if (hadFocus) root.focus({ preventScroll: true });
  for (const image of root.querySelectorAll("img")) image.onerror = () => image.remove();
}

function listen(root, signal) {
  const on = (target, type, listener) => target.addEventListener(type, listener, { signal });
  const release = () =>
    setTimeout(() => {
      root.pressed = false;
      draw(root);
    });
  on(root, "click", (event) => {
    const target = event.target.closest("[data-action]");
    if (!target) return;
    root.outbox.add(target.dataset);
    if (target.dataset.action === "walk") document.querySelector("[data-testid=stMain]")?.scrollTo({ top: 0 });
    // The next page of a list is read from its first row, which must clear the app's top bar.
    if ("toTop" in target.dataset && root.getBoundingClientRect().top < 0) {
      root.style.scrollMarginTop = "8rem";
      root.scrollIntoView();
    }
  });
  on(document, "keydown", (event) => {
    const typing = event.composedPath()[0].closest?.("input, textarea, select, [contenteditable]");
    // Enter hands the keys back to the page, where it asks for them.
    if (typing && event.key === "Enter" && root.querySelector("[data-takes-keys]")) setTimeout(() => typing.blur());
    if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const target = root.querySelector(`[data-key~="${CSS.escape(event.key)}" i]:enabled`);
    if (!target) return;
    event.preventDefault();
    root.outbox.add(target.dataset);
  });
  on(document, "pointerdown", (event) => {
    // A press elsewhere may take this element off the page, so what still waits goes first.
    if (event.composedPath().includes(root)) root.pressed = event.button === 0;
    else root.outbox.flush();
  });
  for (const type of ["pointerup", "pointercancel", "contextmenu"]) on(document, type, release);
  on(window, "beforeunload", () => root.outbox.flush());
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".root");
  const outbox = (root.outbox ??= new Outbox());
  outbox.trigger = setTriggerValue;
  outbox.confirm(data.confirmed[outbox.sender] ?? 0);
  root.latest = data.html;
  draw(root);
  if (!root.listening) listen(root, (root.listening = new AbortController()).signal);
  return () => {
    // Streamlit also calls this for a drawing that the next one overtook, while the element stays.
    if (root.isConnected) return;
    root.listening.abort();
    clearTimeout(outbox.retry);
  };
}
