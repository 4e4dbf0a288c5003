// Shows the server's escaped HTML, and reports clicks and keys on elements that have a data-action.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".root");
  if (root.shown !== data.html) {
    const hadFocus = root.contains(root.getRootNode().activeElement);
    root.innerHTML = root.shown = data.html;
    root.tabIndex = -1;
    if (hadFocus) root.focus({ preventScroll: true });
    for (const image of root.querySelectorAll("img")) image.onerror = () => image.remove();
  }
  const act = ({ dataset }) => setTriggerValue("action", { action: dataset.action, value: dataset.value ?? "" });

  root.onclick = (event) => {
    const target = event.target.closest("[data-action]");
    if (target) act(target);
  };

  document.removeEventListener("keydown", root.onKey);
  root.onKey = (event) => {
    const typing = event.composedPath()[0].closest?.("input, textarea, select, [contenteditable]");
    if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const target = root.querySelector(`[data-key~="${CSS.escape(event.key)}" i]:enabled`);
    if (!target) return;
    event.preventDefault();
    act(target);
  };
  document.addEventListener("keydown", root.onKey);
  return () => document.removeEventListener("keydown", root.onKey);
}
