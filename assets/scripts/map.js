// Shows maps side by side through one window, and asks the server for what that window holds.
// It is mounted twice: to fetch Plotly early, and with the maps.
const CONFIG = { displayModeBar: false, scrollZoom: true, doubleClick: false, showTips: false };
const HEADING = 28;
const GAP = 14;
const HOVER_MS = 30;
const WHOLE = { x: [0, 1], y: [0, 1] };

function loadPlotly(src) {
  window.prodsimPlotly ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return window.prodsimPlotly;
}

const axisName = (letter, panel) => `${letter}${panel ? panel + 1 : ""}`;
const asText = (text) => Object.assign(document.createElement("i"), { textContent: text }).innerHTML;

class MapChart {
  dragmode = "pan";
  hidden = new Set();
  ranges = WHOLE;

  constructor(frame) {
    this.frame = frame;
    [this.chart, this.card, this.legend] = ["chart", "hover", "legend"].map((part) => frame.querySelector(`.map-${part}`));
    this.listen();
  }

  show(data, report) {
    const before = this.data ?? {};
    Object.assign(this, { data, report });
    this.frame.style.setProperty("--maps", data.titles.length);
    if (data.subject !== before.subject) [this.ranges, this.hidden] = [WHOLE, new Set()];
    const pinned = JSON.stringify(data.pins) !== JSON.stringify(before.pins);
    if (pinned) this.bringIntoView(data.pins[0]?.spot);
    if (pinned || data.address !== before.address) this.fetchWindow();
  }

  // Each map's box in pixels. On a phone they stand one under the other.
  boxes() {
    const { clientWidth, clientHeight } = this.chart;
    const count = this.data.titles.length;
    const [across, down] = matchMedia("(max-width: 700px)").matches ? [1, count] : [count, 1];
    const [width, height] = [(clientWidth + GAP) / across - GAP, clientHeight / down - HEADING].map(Math.floor);
    return this.data.titles.map((_, panel) => ({
      left: (panel % across) * (width + GAP),
      top: Math.floor(panel / across) * (height + HEADING) + HEADING,
      width,
      height,
    }));
  }

  // Close up, the same window would show other products on each map. So each moves to the one that was found.
  shifts() {
    const { pins } = this.data;
    const closeness = Math.max(0, 1 - (this.ranges.x[1] - this.ranges.x[0]));
    const shift = (spot) => spot.map((at, axis) => closeness * (at - pins[0].spot[axis]));
    return Object.fromEntries(pins.map(({ panel, spot }) => [panel, shift(spot)]));
  }

  look(more) {
    const [{ width, height }] = this.boxes();
    const { x: [left, right], y: [bottom, top] } = this.ranges;
    return { window: { left, right, bottom, top, width, height }, hidden: [...this.hidden], shifts: this.shifts(), ...more };
  }

  async ask(look) {
    const response = await fetch(`${this.data.address}?look=${encodeURIComponent(JSON.stringify(look))}`);
    return response.ok ? response.json() : null;
  }

  // One request at a time: a wheel asks for more windows than anyone sees.
  async fetchWindow() {
    this.stale = true;
    if (this.fetching) return;
    this.fetching = true;
    this.chart.ariaBusy = "true";
    try {
      while (this.stale) {
        this.stale = false;
        this.size = `${this.chart.clientWidth} ${this.chart.clientHeight}`;
        const [figure] = await Promise.all([this.ask(this.look()), loadPlotly(this.data.library)]);
        this.figure = figure ?? this.figure;
        if (!this.stale) await this.draw();
      }
    } finally {
      this.fetching = false;
      this.chart.ariaBusy = "false";
    }
  }

  async draw() {
    this.undrawn = this.moving;
    if (!this.figure || this.moving || !this.chart.isConnected) return;
    const first = !this.chart.data;
    const { data, counts, legend } = this.figure;
    await Plotly.react(this.chart, [...data, ...this.pinTraces()], this.layout(), CONFIG);
    if (first) this.listenToPlotly();
    this.legend.replaceChildren(...legend.map((shade) => this.legendEntry(shade)));
    this.chart.dataset.points = counts.join(" ");
  }

  layout() {
    const { clientWidth, clientHeight } = this.chart;
    const layout = {
      width: clientWidth,
      height: clientHeight,
      margin: { l: 0, r: 0, t: 0, b: 0 },
      font: { family: getComputedStyle(this.chart).fontFamily },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(128,128,160,0.07)",
      showlegend: false,
      hovermode: false,
      dragmode: this.dragmode,
      selections: [],
      images: this.figure.images,
      annotations: [...this.figure.annotations],
    };
    this.boxes().forEach(({ left, top, width, height }, panel) => {
      const domains = {
        x: [left, left + width].map((edge) => edge / clientWidth),
        y: [top + height, top].map((edge) => 1 - edge / clientHeight),
      };
      for (const [letter, other] of ["xy", "yx"]) {
        layout[axisName(`${letter}axis`, panel)] = {
          visible: false,
          domain: domains[letter],
          range: [...this.ranges[letter]],
          anchor: axisName(other, panel),
          ...(panel ? { matches: letter } : {}),
        };
      }
      layout.annotations.push({
        text: `<b>${asText(this.data.titles[panel])}</b>`, font: { size: 15 }, showarrow: false,
        xref: "paper", x: domains.x[0], xanchor: "left", yref: "paper", y: domains.y[1], yanchor: "bottom",
      });
    });
    return layout;
  }

  pinTraces() {
    const color = getComputedStyle(this.chart).color;
    return this.data.titles.flatMap((_, panel) => {
      const { spot, neighbours = [] } = this.data.pins.find((pin) => pin.panel === panel) ?? {};
      const [across, up] = this.shifts()[panel] ?? [0, 0];
      const trace = (spots, style) => ({
        xaxis: axisName("x", panel), yaxis: axisName("y", panel), name: "pin",
        x: spots.map((at) => at && at[0] - across), y: spots.map((at) => at && at[1] - up), ...style,
      });
      const rings = (size, width) => ({ mode: "markers", marker: { symbol: "circle-open", color, size, line: { width } } });
      return [
        trace(neighbours.flatMap((at) => [spot, at, null]), { mode: "lines", opacity: 0.5, line: { color, width: 1 } }),
        trace(neighbours, rings(9, 1.2)),
        // Unseen without a pin, but there: Plotly's lasso works only on a map that has a dot.
        trace([spot ?? [0, 0]], { ...rings(22, 3), opacity: spot ? 1 : 0 }),
      ];
    });
  }

  legendEntry({ name, colour }) {
    const entry = Object.assign(document.createElement("button"), { textContent: name, ariaPressed: !this.hidden.has(name) });
    entry.style.setProperty("--shade", colour);
    entry.onclick = () => {
      if (!this.hidden.delete(name)) this.hidden.add(name);
      this.fetchWindow();
    };
    return entry;
  }

  moveTo(middle, span) {
    const half = Math.min(span, 1) / 2;
    const [x, y] = middle.map((at) => Math.min(Math.max(at, half), 1 - half)).map((at) => [at - half, at + half]);
    this.ranges = { x, y };
  }

  bringIntoView(spot) {
    const { x, y } = this.ranges;
    const outside = spot && [x, y].some(([low, high], axis) => spot[axis] < low || spot[axis] > high);
    if (outside) this.moveTo(spot, x[1] - x[0]);
  }

  // The buttons zoom in on the product that was found, if there is one.
  zoom(factor) {
    const { x, y } = this.ranges;
    const middle = (factor < 1 && this.data.pins[0]?.spot) || [x, y].map(([low, high]) => (low + high) / 2);
    this.moveTo(middle, factor * (x[1] - x[0]));
    this.fetchWindow();
  }

  async productAt({ clientX, clientY }) {
    const corner = this.chart.getBoundingClientRect();
    const { x, y } = this.ranges;
    for (const [panel, box] of this.boxes().entries()) {
      const [across, down] = [(clientX - corner.left - box.left) / box.width, (clientY - corner.top - box.top) / box.height];
      if (Math.min(across, down) < 0 || Math.max(across, down) > 1) continue;
      return this.ask(this.look({ panel, outline: [[x[0] + across * (x[1] - x[0]), y[1] - down * (y[1] - y[0])]] }));
    }
  }

  async hover(event) {
    const product = await this.productAt(event);
    if (event !== this.pointer) return;
    this.card.hidden = !product;
    if (!product) return;
    const [picture, title, facts] = this.card.children;
    [title.textContent, facts.textContent, picture.hidden] = [product.title, product.facts, !product.thumbnail];
    if (product.thumbnail) picture.src = product.thumbnail;
    const { left, top, width } = this.frame.getBoundingClientRect();
    this.card.style.left = `${Math.max(0, Math.min(event.clientX - left + 12, width - this.card.offsetWidth))}px`;
    this.card.style.top = `${event.clientY - top + 16}px`;
  }

  listen() {
    const { chart } = this;
    const forget = () => ([this.pointer, this.card.hidden] = [null, true]);
    chart.addEventListener("pointermove", (event) => {
      this.pointer = event;
      setTimeout(() => event === this.pointer && !event.buttons && this.hover(event), HOVER_MS);
    });
    for (const type of ["pointerleave", "wheel"]) chart.addEventListener(type, forget, { capture: true, passive: true });
    // Drawing in the middle of a drag would throw the map back to where it was.
    chart.addEventListener("pointerdown", (press) => {
      forget();
      this.moving = true;
      const done = new AbortController();
      const release = async (event) => {
        done.abort();
        setTimeout(() => {
          this.moving = false;
          if (this.undrawn) this.draw();
        });
        const still = Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < 4;
        const product = still && event.button === 0 && (await this.productAt(event));
        if (product) this.report("focus", { id: product.id });
      };
      for (const type of ["pointerup", "pointercancel"]) document.addEventListener(type, release, { signal: done.signal });
    });
    const tools = this.frame.querySelectorAll(".map-tools button");
    for (const tool of tools) {
      tool.onclick = () => {
        if (tool.dataset.zoom) return this.zoom(Number(tool.dataset.zoom));
        this.dragmode = tool.dataset.drag;
        for (const other of tools) if (other.dataset.drag) other.ariaPressed = other === tool;
        this.draw();
      };
    }
    new ResizeObserver(() => {
      if (chart.clientWidth && this.size !== `${chart.clientWidth} ${chart.clientHeight}`) this.fetchWindow();
    }).observe(chart);
  }

  listenToPlotly() {
    const { chart } = this;
    chart.on("plotly_relayout", (change) => {
      if (!Object.keys(change).some((name) => name.includes("range"))) return;
      this.ranges = { x: [...chart.layout.xaxis.range], y: [...chart.layout.yaxis.range] };
      this.fetchWindow();
    });
    chart.on("plotly_selected", (event) => {
      const panel = this.data.titles.findIndex((_, panel) => event?.lassoPoints?.[axisName("x", panel)]);
      if (panel < 0) return;
      const [x, y] = ["x", "y"].map((letter) => event.lassoPoints[axisName(letter, panel)]);
      this.report("select", this.look({ panel, outline: x.map((at, place) => [at, y[place]]) }));
      setTimeout(() => this.draw());
    });
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  loadPlotly(data.library);
  const frame = parentElement.querySelector("figure");
  if (data.address) (frame.map ??= new MapChart(frame)).show(data, setTriggerValue);
  else frame?.remove();
}
