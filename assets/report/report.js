// Each map is drawn when it comes near the window, so that the conclusion shows at once.
const { color, fontFamily } = getComputedStyle(document.body);

function draw(holder) {
  const source = holder.querySelector("script");
  if (!source) return;
  const { data, layout } = JSON.parse(source.textContent);
  source.remove();
  Plotly.newPlot(holder, data, { ...layout, font: { color, family: fontFamily } }, { responsive: true, displayModeBar: false });
}

const holders = document.querySelectorAll(".map");
const watcher = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
  { rootMargin: "600px" },
);
holders.forEach((holder) => watcher.observe(holder));
addEventListener("beforeprint", () => {
  holders.forEach(draw);
  document.querySelectorAll("details").forEach((details) => (details.open = true));
});
