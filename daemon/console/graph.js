// The pipeline, from left to right. The browser's grid places the boxes; edges are drawn to where they ended up.

const STATE_TONES = { waiting: "warning", held: "warning", stopped: "bad" };
const ARROW_PIXELS = 6, TURN_PIXELS = 22, LANE_PIXELS = 7;

// A node's column is its longest path from a source. An input that would close a cycle is not followed.
function assignColumns(nodes) {
  const columns = [];
  const columnOf = (index) => {
    if (index in columns) return columns[index];
    columns[index] = -1;
    return (columns[index] = 1 + Math.max(-1, ...nodes[index].inputs.map(columnOf)));
  };
  return nodes.map((_, index) => columnOf(index));
}

// A chain keeps to one row. A branch takes the next, and an edge that skips columns keeps their cells empty.
function assignRows(nodes, columns) {
  const rows = [], nextRows = [];
  const outputs = nodes.map(() => []);
  nodes.forEach((node, index) => node.inputs.forEach((input) => outputs[input].push(index)));
  const place = (index, leastRow, fromColumn) => {
    if (index in rows) return;
    const crossed = Array.from({ length: Math.max(columns[index] - fromColumn, 1) }, (_, i) => columns[index] - i);
    rows[index] = Math.max(leastRow, ...crossed.map((column) => nextRows[column] ?? 0));
    for (const column of crossed) nextRows[column] = rows[index] + 1;
    for (const output of outputs[index]) place(output, rows[index], columns[index]);
  };
  const roots = [...nodes.keys()].filter((index) => columns[index] === 0);
  for (const root of roots) if (outputs[root].length) place(root, Math.max(0, ...nextRows.filter(Boolean)), -1);
  // What is joined to nothing fills the rows below, from left to right.
  const firstFreeRow = Math.max(0, ...nextRows.filter(Boolean)), width = Math.max(4, ...columns) + 1;
  roots.filter((root) => !outputs[root].length).forEach((root, i) => {
    [rows[root], columns[root]] = [firstFreeRow + Math.floor(i / width), i % width];
  });
  return rows;
}

function describeSource(source) {
  return {
    state: source.state, isFlowing: source.messages_per_second > 0,
    caption: `From ${[...new Set(source.partitions.map(({ topic }) => topic))].join(", ") || "Kafka"} · ${source.state}`,
    lines: [`${formatCount(source.messages_per_second)} messages/s`,
      `lag ${formatCount(source.lag)} · ${formatCount(source.dead_letters)} dead`],
  };
}

function describeOutput(output, rate) {
  return {
    state: output.state, isFlowing: rate > 0, caption: `To ${output.topic} · ${output.state}`,
    lines: [`${formatCount(rate)} sent/s`, `${formatCount(output.waiting_messages)} waiting`],
  };
}

function describeTable(table, rate) {
  const isUnmerged = /^(Aggregating|Summing)/.test(table.engine), unit = isUnmerged ? "unmerged rows" : "rows";
  const growth = Math.round(rate) && !isUnmerged ? ` · ${rate > 0 ? "+" : ""}${formatShort(rate)}/s` : "";
  return { isFlowing: rate !== 0, lines: [`${formatCount(table.rows)} ${unit}`, formatBytes(table.stored_bytes) + growth] };
}

// `moment` and `earlier` are what main.js keeps of two polls.
function describeNode(node, moment, earlier) {
  const key = keyOf(node), seconds = (moment.time - earlier.time) / 1000 || 1;
  const rate = (list, field) => (moment[list].get(key)[field] - (earlier[list].get(key) ?? moment[list].get(key))[field]) / seconds;
  if (moment.sources.has(key)) return describeSource(moment.sources.get(key));
  if (moment.outputs.has(key)) return describeOutput(moment.outputs.get(key), Math.max(rate("outputs", "messages"), 0));
  if (moment.tables.has(key)) return describeTable(moment.tables.get(key), rate("tables", "rows"));
  return { lines: [] };
}

const turn = (x1, y1, x2, y2) => `C${(x1 + x2) / 2},${y1} ${(x1 + x2) / 2},${y2} ${x2},${y2}`;

// An edge changes rows only between columns, and passes under its own row if a box there is in the way.
function edgePath(frames, start, end) {
  const exit = Math.max(...frames.filter(({ column }) => column === start.column).map(({ right }) => right));
  const entry = Math.min(...frames.filter(({ column }) => column === end.column).map(({ left }) => left)) - ARROW_PIXELS;
  const inRow = frames.filter(({ row }) => row === start.row);
  const isBlocked = inRow.some(({ column }) => column > start.column && column < end.column);
  const lane = isBlocked ? Math.max(...inRow.map(({ bottom }) => bottom)) + LANE_PIXELS : start.middle;
  const lastTurn = end.column === start.column + 1 ? exit : entry - TURN_PIXELS;
  const detour = isBlocked ? turn(exit, start.middle, exit + TURN_PIXELS, lane) : "";
  return `M${start.right},${start.middle}H${exit}${detour}H${lastTurn}${turn(lastTurn, lane, entry, end.middle)}H${end.left - ARROW_PIXELS}`;
}

class PipelineGraph {
  constructor(container, onChoose) {
    Object.assign(this, { container, onChoose, nodes: [], boxes: [], edges: [] });
    new ResizeObserver(() => this.routeEdges()).observe(container);
  }

  build(nodes) {
    const columns = assignColumns(nodes), rows = assignRows(nodes, columns);
    Object.assign(this, { nodes, columns, rows });
    this.boxes = nodes.map((node, i) => {
      const box = styled(html("button", "node"), { gridColumn: columns[i] + 1, gridRow: rows[i] + 1 });
      return Object.assign(box, { title: nameOf(node), onclick: () => this.onChoose(node) });
    });
    this.edges = nodes.flatMap((node, to) => node.inputs.map((from) =>
      ({ from, to, line: svg("path", { class: "edge" }), arrow: svg("path", { class: "arrow" }) })));
    const picture = svg("svg", { "aria-hidden": true }, ...this.edges.flatMap((edge) => [edge.line, edge.arrow]));
    const empty = html("p", "quiet", "No tables yet. Add a pipeline file and reload, or run CREATE below.");
    this.container.replaceChildren(...(nodes.length ? [picture, ...this.boxes] : [empty]));
  }

  routeEdges() {
    const origin = this.container.getBoundingClientRect();
    const frames = this.boxes.map((box, i) => {
      const { left, right, top, bottom } = box.getBoundingClientRect();
      return {
        column: this.columns[i], row: this.rows[i], left: left - origin.left, right: right - origin.left,
        middle: (top + bottom) / 2 - origin.top, bottom: bottom - origin.top,
      };
    });
    for (const { from, to, line, arrow } of this.edges) {
      const { left, middle } = frames[to];
      line.setAttribute("d", edgePath(frames, frames[from], frames[to]));
      arrow.setAttribute("d", `M${left},${middle}l-${ARROW_PIXELS},-4v8Z`);
    }
  }

  fillBox(index, { state, caption, lines }) {
    const node = this.nodes[index], box = this.boxes[index];
    const kind = node.engine.endsWith("View") && !lines.length ? "view" : node.engine.toLowerCase();
    box.className = `node ${kind} ${node.state} ${STATE_TONES[state] ?? ""}`;
    box.replaceChildren(html("span", "engine", caption ?? node.engine),
      html("b", "", nameOf(node)), ...lines.map((line) => html("span", "", line)));
  }

  // Rows that reach a view that is fed by inserts go on through it, even if its target does not grow.
  markFlow(descriptions) {
    const flowing = descriptions.map((description) => description.isFlowing);
    for (let hasSpread = true; hasSpread;) {
      hasSpread = false;
      for (const { from, to } of this.edges) {
        if (flowing[from] && !flowing[to] && this.nodes[to].engine !== "View") flowing[to] = hasSpread = true;
      }
    }
    for (const { from, to, line } of this.edges) line.classList.toggle("flowing", Boolean(flowing[from] && flowing[to]));
  }

  update(moment, earlier) {
    if (!this.container.firstChild || JSON.stringify(moment.status.graph) !== JSON.stringify(this.nodes)) {
      this.build(moment.status.graph);
    }
    const descriptions = this.nodes.map((node) => describeNode(node, moment, earlier));
    descriptions.forEach((description, index) => this.fillBox(index, description));
    this.markFlow(descriptions);
    this.routeEdges();
  }
}
