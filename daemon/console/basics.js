// Making elements, writing numbers and asking the daemon. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const sum = (items, valueOf) => items.reduce((total, item) => total + (valueOf(item) ?? 0), 0);

function html(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const shortNumbers = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const formatCount = (count) => (count === null ? "–" : wholeNumbers.format(count));
const formatShort = (value) => (Math.abs(value) < 1e15 ? shortNumbers.format(value) : value.toExponential(2));

function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${(bytes / 1024 ** unit).toFixed(unit ? 1 : 0)} ${units[unit]}`;
}

const keyOf = (object) => JSON.stringify([object.database, object.name]);
const nameOf = (object) => (object.database === "default" ? object.name : `${object.database}.${object.name}`);

// Not relative to the page's address, which may hold a password: fetch refuses those.
const daemonUrl = (path) => new URL(path, location.origin + location.pathname);

const ROWS_FORMAT = "JSONCompactEachRowWithNamesAndTypes";
const RESULT_CHARACTERS_MAX = 2_000_000;
const LATE_ERROR = /\r\n__exception__\r\n\w+\r\n(.*)/;

// Hanging up on a long result also cancels its statement.
async function readAnswer(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  while (text.length <= RESULT_CHARACTERS_MAX) {
    const { done, value } = await reader.read();
    if (done) return { text, isCut: false };
    text += value;
    const lateError = LATE_ERROR.exec(text);
    if (lateError) throw new Error(lateError[1]);
  }
  await reader.cancel();
  return { text: text.slice(0, text.lastIndexOf("\n") + 1), isCut: true };
}

// A double would round 64-bit integers and decimals, so those keep their digits.
function keepDigits(key, value, context) {
  return typeof value === "number" && context && String(value) !== context.source ? context.source : value;
}

// Gives { text, isCut }, and { columns, rows } too unless the statement chose its own format or has no result.
async function runSql(sql, signal) {
  const response = await fetch(daemonUrl(`./?default_format=${ROWS_FORMAT}`), { method: "POST", body: sql, signal });
  if (!response.ok) throw new Error((await response.text()).replace(/^Code: \d+\. DB::Exception: | \(version .*\n$/g, ""));
  const answer = await readAnswer(response);
  if (response.headers.get("X-ClickHouse-Format") !== ROWS_FORMAT || !answer.text) return answer;
  const [names, types, ...rows] = answer.text.trimEnd().split("\n").map((line) => JSON.parse(line, keepDigits));
  const columns = names.map((name, i) => ({ name, type: types[i] }));
  return rows.every((row) => row.length === columns.length) ? { ...answer, columns, rows } : answer;
}

const baseType = (column) => (column.type ?? "").replace(/^(?:(?:Nullable|LowCardinality)\(|SimpleAggregateFunction\(\w+, )+/, "");
const isNumeric = (column) => /^(U?Int\d|Float|Decimal)/.test(baseType(column));
const jsonText = (value) => (Array.isArray(value) ? `[${value.map(jsonText).join(", ")}]` : JSON.stringify(value));
const cellText = (value) => (typeof value === "string" ? value : value === null ? "NULL" : jsonText(value));

function rowsTable(columns, rows) {
  const classes = columns.map((column) => (isNumeric(column) ? "number" : ""));
  const head = columns.map((column, i) => html("th", classes[i], column.name, html("span", "quiet", column.type ?? "")));
  const cells = (row) => row.map((value, i) => html("td", classes[i], html("div", "", cellText(value))));
  return html("table", "", html("thead", "", html("tr", "", ...head)),
    html("tbody", "", ...rows.map((row) => html("tr", "", ...cells(row)))));
}

const failureBox = (error) => html("pre", "failure bad", error.message);
