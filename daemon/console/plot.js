// Line and bar charts. A chart is { series: [{ name, points: [[x, y], ...] }], axis, barWidth }, with rising x.
// An axis is { ticks(low, high, count), label(x, span), describe(x) }. Without barWidth it is drawn as lines.

const SERIES_MAX = 8;
const PLOT = { height: 230, top: 8, right: 28, bottom: 24, left: 48, tickSpacing: 120, dotsMax: 40, barPixelsMax: 90 };
const MINUTE = 60_000, HOUR = 60 * MINUTE, DAY = 24 * HOUR;
const TIME_STEPS = [1000, 5000, 15_000, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY];

const seriesColor = (index) => ({ color: `var(--series-${index})` });
const extent = (values) => values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);
const pathThrough = (points) => `M${points.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join("L")}`;

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

const numberAxis = {
  ticks: (low, high, count) => multiples(roundStep((high - low) / count), low, high),
  label: (x) => x.toLocaleString("en", { maximumSignificantDigits: 12 }),
  describe: String,
};

// A time is the reading of a wall clock, taken as UTC, so that it shows as the daemon wrote it.
const timeAxis = {
  ticks(low, high, count) {
    const least = (high - low) / count;
    return multiples(TIME_STEPS.find((step) => step >= least) ?? roundStep(least / DAY) * DAY, low, high);
  },
  label(x, span) {
    const text = this.describe(x);
    return x % DAY === 0 ? text.slice(0, 10) : text.slice(11, span < 30 * MINUTE ? 19 : 16);
  },
  describe: (x) => new Date(x).toISOString().slice(0, 19).replace("T", " "),
};

const labelAxis = (labels) => ({
  ticks: (low, high, count) => multiples(Math.ceil(labels.length / (count * 1.4)), 0, labels.length - 1),
  label: (x) => (labels[x].length > 13 ? `${labels[x].slice(0, 12)}…` : labels[x]),
  describe: (x) => labels[x],
});

function plotScales(chart, width) {
  const points = chart.series.flatMap((series) => series.points);
  const [first, last] = extent(points.map(([x]) => x));
  const margin = chart.barWidth ? chart.barWidth / 2 : first === last ? Math.max(1, Math.abs(first) * 1e-9) : 0;
  const [left, right] = [first - margin, last + margin];
  const [least, most] = extent([0, ...points.map(([, y]) => y)]);
  const step = roundStep((most - least || 1) / 4);
  const [bottom, top] = [Math.floor(least / step) * step, Math.ceil((most === least ? 1 : most) / step) * step];
  return {
    left, right, yTicks: multiples(step, bottom, top),
    x: (x) => PLOT.left + ((x - left) / (right - left)) * (width - PLOT.left - PLOT.right),
    y: (y) => PLOT.top + ((top - y) / (top - bottom)) * (PLOT.height - PLOT.top - PLOT.bottom),
  };
}

function plotAxes(axis, scales, width) {
  const { left, right, x, y } = scales;
  const levels = scales.yTicks.flatMap((tick) => [
    svg("line", { class: "grid", x1: PLOT.left, x2: width - PLOT.right, y1: y(tick), y2: y(tick) }),
    svg("text", { x: PLOT.left - 8, y: y(tick) + 4, "text-anchor": "end" }, formatShort(tick)),
  ]);
  const marks = axis.ticks(left, right, Math.max(2, width / PLOT.tickSpacing)).map((tick) =>
    svg("text", { x: x(tick), y: PLOT.height - 6, "text-anchor": "middle" }, axis.label(tick, right - left)));
  return [...levels, ...marks];
}

function plotBars(chart, index, { left, x, y }) {
  const group = Math.min((x(left + chart.barWidth) - x(left)) * 0.88, PLOT.barPixelsMax * chart.series.length);
  const width = Math.max(group / chart.series.length, 1);
  return chart.series[index].points.map(([at, value]) => svg("rect", {
    class: "bar", x: x(at) - group / 2 + index * width, width, rx: 2,
    y: Math.min(y(value), y(0)), height: Math.abs(y(value) - y(0)),
  }));
}

function plotLine(chart, index, { x, y }) {
  const points = chart.series[index].points.map(([at, value]) => [x(at), y(value)]);
  const line = pathThrough(points);
  const area = chart.series.length > 1 ? [] : [svg("path", { class: "area", d: `${line}V${y(0)}H${points[0][0]}Z` })];
  const dots = points.length > PLOT.dotsMax ? [] : points.map(([cx, cy]) => svg("circle", { cx, cy, r: 2.5 }));
  return [...area, svg("path", { class: "line", d: line }), ...dots];
}

// With `at`, it also reads out the values there.
function legendItems(chart, at) {
  const items = chart.series.map((series, i) => {
    const point = series.points.find(([x]) => x === at);
    return html("span", "", styled(html("i", "swatch"), seriesColor(i)), series.name,
      html("b", "", point ? ` ${numberAxis.label(point[1])}` : ""));
  });
  return at === undefined ? items : [...items, html("span", "quiet", chart.axis.describe(at))];
}

function followPointer(picture, legend, chart, scales) {
  const cursor = svg("line", { class: "cursor", y1: PLOT.top, y2: PLOT.height - PLOT.bottom });
  const places = chart.series.flatMap((series) => series.points.map(([x]) => x));
  picture.onpointermove = (event) => {
    const distance = (at) => Math.abs(scales.x(at) - event.offsetX);
    const nearest = places.reduce((best, at) => (distance(at) < distance(best) ? at : best));
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, scales.x(nearest));
    picture.append(cursor);
    legend.replaceChildren(...legendItems(chart, nearest));
  };
  picture.onpointerleave = () => {
    cursor.remove();
    legend.replaceChildren(...legendItems(chart));
  };
}

// Empties the container if there is nothing to draw.
function drawChart(container, given) {
  const series = (given?.series ?? [])
    .map(({ name, points }) => ({ name, points: points.filter((point) => point.every(Number.isFinite)) }))
    .filter(({ points }) => points.length);
  if (!series.length) return container.replaceChildren();
  const chart = { ...given, series: series.slice(0, SERIES_MAX) };
  const legend = html("div", "legend", ...legendItems(chart));
  const omitted = series.length > SERIES_MAX ? `The first ${SERIES_MAX} of ${series.length} series` : "";
  container.replaceChildren(legend, html("p", "quiet", omitted));
  const width = container.clientWidth, scales = plotScales(chart, width);
  const marks = chart.series.map((_, i) =>
    styled(svg("g", {}, ...(chart.barWidth ? plotBars : plotLine)(chart, i, scales)), seriesColor(i)));
  const picture = svg("svg", { class: "plot", height: PLOT.height, role: "img", "aria-label": "Chart" },
    ...plotAxes(chart.axis, scales, width), ...marks);
  followPointer(picture, legend, chart, scales);
  container.append(picture);
}

function sparkline(values) {
  const [width, height] = [100, 34], top = Math.max(...values) || 1;
  const levels = values.length > 1 ? values : [values[0], values[0]];
  const line = pathThrough(levels.map((v, i) => [(i / (levels.length - 1)) * width, height - 1 - (v / top) * (height - 4)]));
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": true },
    svg("path", { class: "area", d: `${line}V${height}H0Z` }), svg("path", { class: "line", d: line }));
}
