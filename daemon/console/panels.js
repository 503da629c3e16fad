// The figures at the top, what needs attention, the segments and the dead letters.

const DEAD_LETTERS_KEY = keyOf({ database: "system", name: "dead_letter_queue" });
const HISTORY_POINTS = 300;

function remember(history, point) {
  if (history.push(point) > HISTORY_POINTS) history.shift();
}

const TILES = [
  {
    title: "Messages a second", format: formatCount,
    value: ({ status }) => sum(status.sources, (source) => source.messages_per_second),
    note: ({ status }) => `${formatShort(sum(status.sources, (source) => source.messages))} since the start`,
  },
  {
    title: "Lag", format: formatCount,
    value: ({ status }) => (status.sources.some((source) => source.lag === null) ? null : sum(status.sources, (source) => source.lag)),
    note: ({ status }) => `messages, in ${sum(status.sources, (source) => source.partitions.length)} partitions`,
  },
  {
    title: "Dead letters", format: formatCount,
    value: ({ tables }) => tables.get(DEAD_LETTERS_KEY).rows,
    note: () => "rows set aside",
  },
  {
    title: "Outbox", format: formatCount,
    value: ({ outputs }) => sum([...outputs.values()], (output) => output.waiting_messages),
    note: ({ status }) => `messages to send, ${formatBytes(status.outbox.stored_bytes)}`,
  },
  {
    title: "Last commit", format: (ms) => `${ms.toFixed(1)} ms`,
    value: ({ status }) => status.commits.last_duration_ms,
    note: ({ status }) => `${formatBytes(sum(status.tables, (table) => table.stored_bytes))} on disk`,
  },
  {
    title: "Memory", format: formatBytes,
    value: ({ status }) => status.memory.used_bytes,
    note: ({ status }) => `of ${formatBytes(status.memory.limit_bytes)}`,
  },
];

function showTiles(moments) {
  const latest = moments.at(-1);
  byId("tiles").replaceChildren(...TILES.map((tile) => html("div", "tile",
    html("p", "quiet", tile.title), html("p", "figure", tile.format(tile.value(latest))),
    html("p", "quiet", tile.note(latest)), sparkline(moments.map((moment) => tile.value(moment) ?? 0)))));
}

function* findNotices({ status, outputs }) {
  if (status.hold) yield ["bad", `Ingestion is held back: ${status.hold}`];
  if (status.reloads.refusal) yield ["bad", `The last reload was refused: ${status.reloads.refusal}`];
  for (const table of status.segments) {
    if (table.clock_held_by) yield ["warning", `The clock of ${nameOf(table)} waits for ${table.clock_held_by} to catch up.`];
  }
  for (const table of [...status.sources, ...outputs.values()]) {
    if (table.waiting_for) yield ["warning", `${nameOf(table)}: ${table.waiting_for}`];
    for (const { topic, partition, state, last_error: error, gaps } of table.partitions ?? []) {
      if (state === "stopped") yield ["bad", `${topic}/${partition} is stopped. ${error?.message ?? ""}`];
      if (gaps.count) yield ["warning", `Retention removed ${formatCount(gaps.offsets)} offsets of ${topic}/${partition} unread.`];
    }
  }
}

// Leaves them alone while they stay the same, so that their text can be selected.
function showNotices(notices) {
  const list = byId("notices");
  if (list.textContent === notices.map(([, text]) => text).join("")) return;
  list.replaceChildren(...notices.map(([tone, text]) => html("li", tone, text)));
}

const DEAD_LETTERS_SQL = `
  SELECT event_time AS time, concat(database, '.', table) AS source,
         if(kafka_topic_name = '', '', concat(kafka_topic_name, '/', toString(kafka_partition), ' @ ', toString(kafka_offset))) AS position,
         error AS reason, substring(raw_message, 1, 400) AS message
  FROM system.dead_letter_queue ORDER BY event_time_microseconds DESC LIMIT 50`;

class DeadLetters {
  async update({ tables }) {
    const count = tables.get(DEAD_LETTERS_KEY).rows;
    if (count === this.shownCount) return;
    const { columns, rows } = await runSql(DEAD_LETTERS_SQL);
    byId("dead-letters").replaceChildren(
      rows.length ? rowsTable(columns.map(({ name }) => ({ name })), rows) : html("p", "quiet", "None."));
    this.shownCount = count;
  }
}

const SEGMENTS_SQL = `
  SELECT table, toString(tenant_id), toString(segment_id), state, members, entered, exited
  FROM system.segments ORDER BY members DESC, 1, 2, 3 LIMIT ${SERIES_MAX}`;

class Segments {
  histories = new Map();

  async update({ status, time }) {
    byId("segments-panel").hidden = !status.segments.length;
    if (byId("segments-panel").hidden) return;
    const { rows } = await runSql(SEGMENTS_SQL);
    const hasOneTable = rows.every(([table]) => table === rows[0][0]);
    const segments = rows.map(([table, tenant, segment, state, members, entered, exited]) => {
      const key = JSON.stringify([table, tenant, segment]), points = this.histories.get(key) ?? [];
      remember(points, [time - new Date(time).getTimezoneOffset() * MINUTE, members]);
      return { key, name: `${hasOneTable ? "" : `${table} / `}${tenant} / ${segment}`, state, members, entered, exited, points };
    });
    this.histories = new Map(segments.map(({ key, points }) => [key, points]));
    this.show(segments);
  }

  // Colours go by name, so that they stay put when two segments change places.
  show(segments) {
    const series = segments.toSorted((a, b) => a.key.localeCompare(b.key));
    const colorOf = (key) => seriesColor(series.findIndex((each) => each.key === key));
    const cells = segments.flatMap(({ key, name, state, members, entered, exited }) => [
      html("span", "", name),
      styled(html("div", "meter"), { width: `${(100 * members) / (segments[0].members || 1)}%`, ...colorOf(key) }),
      html("b", "number", formatCount(members)),
      html("span", "quiet", state !== "ready" ? state : `${formatShort(entered)} in, ${formatShort(exited)} out`),
    ]);
    byId("segment-sizes").replaceChildren(...(cells.length ? cells : [html("p", "quiet", "No criteria yet.")]));
    drawChart(byId("segment-chart"), { series, axis: timeAxis });
  }
}
