// When one tab of a browser is signed out, the others reload, so that none keeps showing the catalog.
function (state) {
  const channel = (window.prodsimTabs ??= new BroadcastChannel("prodsim-tabs"));
  channel.onmessage = state === "signed-in" ? () => location.reload() : null;
  if (state === "signed-out") {
    channel.postMessage(state);
    // Scripts cannot touch the cookie; the server takes it back with this request.
    fetch(location.pathname, { method: "HEAD", cache: "no-store" });
  }
}
