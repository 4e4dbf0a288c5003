// Streamlit adds a history entry for each change of the address, and for some that change nothing.
// Here one step is one entry, and typing a query is one step.
if (!history.isTidied) {
  history.isTidied = true;
  const push = history.pushState.bind(history);
  const apartFromQuery = (address) => {
    const copy = new URL(address, location.href);
    copy.searchParams.delete("q");
    copy.searchParams.sort();
    return copy.href;
  };
  const queryOf = (address) => new URL(address, location.href).searchParams.get("q");
  let acted = true;
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (acted = true), true);
  history.pushState = (state, unused, address) => {
    const [before, after] = [queryOf(location.href), queryOf(address)];
    const stillTyping = before && after && (after.startsWith(before) || before.startsWith(after));
    const sameView = apartFromQuery(address) === apartFromQuery(location.href) && (before === after || stillTyping);
    if (sameView || !acted) history.replaceState(state, unused, address);
    else push(state, unused, address);
    acted = false;
  };
}
