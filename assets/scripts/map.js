// Draws the server's Plotly figure, lights a selection up in every panel, and reports clicks and lassos.
// It is mounted three times: to fetch Plotly early, with the figure (large, seldom changed), and with the marks.
const shared = (window.prodsimMap ??= { marks: { selected: [], pins: [] } });

const CONFIG = {
  responsive: true,
  displaylogo: false,
  displayModeBar: true,
  showTips: false,
  modeBarButtons: [["lasso2d", "zoom2d", "pan2d", "resetScale2d"]],
  doubleClick: "reset",
};

function loadPlotly(address) {
  shared.plotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address, onerror: reject });
    script.onload = () => resolve(window.Plotly);
    document.head.append(script);
  });
  return shared.plotly;
}

function hasWebGL() {
  if (shared.webGL === undefined) {
    const context = document.createElement("canvas").getContext("webgl");
    context?.getExtension("WEBGL_lose_context")?.loseContext();
    shared.webGL = Boolean(context);
  }
  return shared.webGL;
}

function selectedPoints(traces) {
  const ids = new Set(shared.marks.selected);
  return traces.map(({ customdata }) => (ids.size ? customdata.flatMap((id, at) => (ids.has(id) ? [at] : [])) : null));
}

function pinShapes(chart) {
  const ink = getComputedStyle(chart).color;
  return shared.marks.pins.flatMap(({ panel, position: [x0, y0], neighbours }) => {
    const axes = { xref: `x${panel ? panel + 1 : ""}`, yref: `y${panel ? panel + 1 : ""}` };
    const ring = (x, y, radius, width) => ({
      ...axes, type: "circle", xsizemode: "pixel", ysizemode: "pixel", xanchor: x, yanchor: y,
      x0: -radius, x1: radius, y0: -radius, y1: radius, line: { color: ink, width },
    });
    const spoke = (x1, y1) => ({ ...axes, type: "line", x0, y0, x1, y1, opacity: 0.5, line: { color: ink, width: 1 } });
    return [...neighbours.flatMap(([x, y]) => [spoke(x, y), ring(x, y, 4, 1.2)]), ring(x0, y0, 11, 3)];
  });
}

async function showMarks() {
  const { chart, marks } = shared;
  if (!chart?.data) return;
  const Plotly = await shared.plotly;
  const [selected, pins] = [JSON.stringify([...marks.selected].sort()), JSON.stringify(marks.pins)];
  if (chart.selected !== selected || chart.layout.selections?.length) {
    chart.selected = selected;
    await Plotly.update(chart, { selectedpoints: selectedPoints(chart.data) }, { selections: [] });
  }
  if (chart.pins !== pins) {
    chart.pins = pins;
    chart.classList.toggle("pinned", marks.pins.length > 0);
    await Plotly.relayout(chart, { shapes: pinShapes(chart) });
  }
}

function listen(chart) {
  const select = (ids) => {
    shared.marks = { selected: ids, pins: [] };
    setTimeout(showMarks);
    chart.report("select", { ids });
  };
  chart.on("plotly_click", ({ points }) => chart.report("focus", { id: points[0].customdata }));
  // Plotly also sends this event for a plain click and for our own redrawing, both without an outline.
  chart.on("plotly_selected", (event) => {
    if (event?.lassoPoints && event.selections?.length) select(event.points.map((point) => point.customdata));
  });
  const preview = Object.assign(document.createElement("img"), { className: "map-preview", alt: "", hidden: true });
  chart.append(preview);
  chart.on("plotly_hover", ({ points: [{ data, pointNumber, bbox }] }) => {
    preview.hidden = !data.meta?.[pointNumber];
    if (preview.hidden) return;
    preview.src = data.meta[pointNumber];
    preview.style.left = `${Math.max(0, bbox.x0 - 60)}px`;
    preview.style.top = `${bbox.y0 > 160 ? bbox.y0 - 150 : bbox.y1 + 30}px`;
  });
  chart.on("plotly_unhover", () => (preview.hidden = true));
  chart.on("plotly_doubleclick", () => select([]));
}

async function showFigure(chart, bytes) {
  const text = new TextDecoder().decode(bytes);
  if (chart.figure === text) return;
  chart.figure = text;
  const { address, data, layout } = JSON.parse(text);
  const Plotly = await loadPlotly(address);
  if (chart.figure !== text) return;
  if (shared.chart && shared.chart !== chart) Plotly.purge(shared.chart); // Browsers allow few WebGL charts.
  shared.chart = chart;
  for (const trace of data) {
    if (trace.type === "scattergl" && !hasWebGL()) trace.type = "scatter";
    trace.unselected = { marker: { color: "#9094a6", opacity: 0.15 } };
  }
  const first = !chart.data;
  Object.assign(layout, {
    dragmode: chart.layout?.dragmode ?? "lasso",
    font: { family: getComputedStyle(chart).fontFamily, size: 13 },
    modebar: { bgcolor: "rgba(0,0,0,0)" },
  });
  await Plotly.react(chart, data, layout, CONFIG);
  chart.selected = chart.pins = "[]";
  if (first) listen(chart);
  await showMarks();
  chart.dataset.points = data.reduce((total, trace) => total + trace.x.length, 0);
}

export default function ({ data, parentElement, setTriggerValue }) {
  if (data instanceof Uint8Array) {
    const chart = parentElement.querySelector("figure");
    chart.classList.add("map-chart");
    Object.assign(chart, { ariaLabel: "Map of the products", report: setTriggerValue });
    showFigure(chart, data);
  } else if (data.address) {
    loadPlotly(data.address);
  } else {
    shared.marks = data;
    showMarks();
  }
}
