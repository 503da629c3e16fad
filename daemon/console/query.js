// The SQL box, and the choice of a chart from a result's columns.

const TABLE_ROWS_MAX = 500, BARS_MAX = 300;

const toNumber = (value) => (value === null ? NaN : Number(value));
const toTime = (text) => (text === null ? NaN : Date.parse(text.length > 10 ? `${text.replace(" ", "T")}Z` : text));
const byX = (a, b) => a[0] - b[0];

// One series for each numeric column; or, from (x, label, number), one for each label.
function seriesOf({ columns, rows }, xOf) {
  if (columns.length === 3 && !isNumeric(columns[1]) && isNumeric(columns[2])) {
    const groups = new Map(rows.map((row) => [cellText(row[1]), []]));
    for (const row of rows) groups.get(cellText(row[1])).push([xOf(row[0]), toNumber(row[2])]);
    return [...groups].map(([name, points]) => ({ name, points: points.sort(byX) }));
  }
  return columns.flatMap((column, i) => (i && isNumeric(column)
    ? [{ name: column.name, points: rows.map((row) => [xOf(row[0]), toNumber(row[i])]).sort(byX) }] : []));
}

// HISTOGRAM gives only counts. Its edges are read from the statement, if they are literals there.
function binLabels(sql, count) {
  const even = /HISTOGRAM\s*\(.*?,\s*(-?[\d.e]+)\s*,\s*(-?[\d.e]+)\s*,\s*(\d+)\s*\)/is.exec(sql);
  const listed = /HISTOGRAM\s*\(.*?,\s*(?:ARRAY)?\[([^\]]*)\]\s*\)/is.exec(sql);
  let edges = listed ? listed[1].split(",").map((edge) => edge.trim()) : [];
  if (even && Number(even[3]) === count) {
    const [low, high] = [Number(even[1]), Number(even[2])];
    edges = Array.from({ length: count + 1 }, (_, i) => numberAxis.label(Number((low + ((high - low) * i) / count).toPrecision(6))));
  }
  return Array.from({ length: count }, (_, i) => (edges.length === count + 1 ? `${edges[i]}–${edges[i + 1]}` : `bin ${i + 1}`));
}

function histogramChart({ columns, rows }, sql) {
  const last = columns.length - 1;
  if (!/^Array\((U?Int\d|Float)/.test(columns[last].type) || rows.length > SERIES_MAX) return null;
  const count = rows[0][last].length;
  if (count > BARS_MAX || rows.some((row) => row[last].length !== count)) return null;
  const series = rows.map((row) => ({
    name: last ? cellText(row[0]) : columns[last].name, points: row[last].map((value, i) => [i, toNumber(value)]),
  }));
  return { series, axis: labelAxis(binLabels(sql, count)), barWidth: 1 };
}

function chooseChart(result, sql) {
  const { columns, rows } = result;
  if (!rows.length) return null;
  const histogram = histogramChart(result, sql);
  if (histogram || rows.length < 2) return histogram;
  if (baseType(columns[0]).startsWith("Date")) return { series: seriesOf(result, toTime), axis: timeAxis };
  if (isNumeric(columns[0])) {
    const places = [...new Set(rows.map((row) => toNumber(row[0])))].filter(Number.isFinite).sort((a, b) => a - b);
    const [narrowestGap] = extent(places.slice(1).map((x, i) => x - places[i]));
    const fitsBars = places.length > 1 && places.at(-1) - places[0] < narrowestGap * BARS_MAX;
    return { series: seriesOf(result, toNumber), axis: numberAxis, barWidth: fitsBars ? narrowestGap : 0 };
  }
  const labels = [...new Set(rows.map((row) => cellText(row[0])))];
  if (labels.length > BARS_MAX) return null;
  return { series: seriesOf(result, (label) => labels.indexOf(cellText(label))), axis: labelAxis(labels), barWidth: 1 };
}

function describeResult({ rows, text, isCut }) {
  if (!rows) return isCut ? "Cut short" : text ? "Text" : "Done";
  const count = `${isCut ? "Stopped after " : ""}${formatCount(rows.length)} row${rows.length === 1 ? "" : "s"}`;
  return rows.length > TABLE_ROWS_MAX ? `${count}; the first ${TABLE_ROWS_MAX} are listed` : count;
}

class QueryBox {
  constructor() {
    byId("run").onclick = () => (this.running ? this.running.abort() : this.run());
    byId("sql").onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !this.running) this.run();
    };
    addEventListener("resize", () => drawChart(byId("chart"), this.chart));
  }

  offer(node) {
    const quoted = [node.database, node.name].map((name) => (/^[a-z_]\w*$/i.test(name) ? name : `\`${name.replace(/[`\\]/g, "\\$&")}\``));
    const showsRows = !/^(Kafka|Null|MaterializedView|AggregatingMergeTree)$/.test(node.engine);
    byId("sql").value = showsRows ? `SELECT * FROM ${quoted.join(".")} LIMIT 100` : `SHOW CREATE TABLE ${quoted.join(".")}`;
    byId("sql").focus();
    if (!this.running) this.run();
  }

  setRunning(controller) {
    this.running = controller;
    Object.assign(byId("run"), controller ? { textContent: "Cancel", className: "bad" } : { textContent: "Run", className: "" });
  }

  show(outcome, content, chart) {
    this.chart = chart;
    drawChart(byId("chart"), chart);
    byId("result").replaceChildren(...content);
    byId("outcome").textContent = outcome;
  }

  async run() {
    const sql = byId("sql").value, started = performance.now();
    this.setRunning(new AbortController());
    byId("outcome").textContent = "Running…";
    try {
      const result = await runSql(sql, this.running.signal);
      const outcome = `${describeResult(result)} · ${formatCount(performance.now() - started)} ms`;
      if (result.rows) this.show(outcome, [rowsTable(result.columns, result.rows.slice(0, TABLE_ROWS_MAX))], chooseChart(result, sql));
      else this.show(outcome, result.text ? [html("pre", "", result.text)] : []);
    } catch (error) {
      if (this.running.signal.aborted) this.show("Cancelled", []);
      else this.show("Failed", [failureBox(error)]);
    }
    this.setRunning(null);
  }
}
