// Polls the status and hands it to each part of the page.

const POLL_MS = 1000, STATUS_TIMEOUT_MS = 5000, RATE_POLLS = 3;

const queryBox = new QueryBox();
const graph = new PipelineGraph(byId("graph"), (node) => queryBox.offer(node));
const queriedPanels = new Map([["dead-letters", new DeadLetters()], ["segment-chart", new Segments()]]);
const moments = [];

async function fetchMoment() {
  const response = await fetch(daemonUrl("status"), { cache: "no-store", signal: AbortSignal.timeout(STATUS_TIMEOUT_MS) });
  if (!response.ok) throw new Error(await response.text());
  const status = await response.json();
  const index = (list) => new Map(list.map((item) => [keyOf(item), item]));
  return { time: Date.now(), status, sources: index(status.sources), tables: index(status.tables), outputs: index(status.outbox.outputs) };
}

function showConnection(isLive) {
  Object.assign(byId("connection"), isLive ? { textContent: "Live", className: "" } : { textContent: "Not connected", className: "bad" });
  document.querySelector("main").classList.toggle("stale", !isLive);
}

function showAbout({ version, uptime_seconds: seconds }) {
  const days = Math.floor(seconds / (DAY / 1000));
  byId("about").textContent = `${version} · up ${days ? `${days} d ` : ""}${timeAxis.describe(seconds * 1000).slice(11)}`;
}

// A slow query holds up only its own panel.
async function updatePanel(id, panel, moment) {
  if (panel.isBusy) return;
  panel.isBusy = true;
  await panel.update(moment).catch((error) => byId(id).replaceChildren(failureBox(error)));
  panel.isBusy = false;
}

function showMoment(moment) {
  remember(moments, moment);
  showAbout(moment.status);
  showNotices([...findNotices(moment)]);
  showTiles(moments);
  graph.update(moment, moments.at(-1 - RATE_POLLS) ?? moments[0]);
  for (const [id, panel] of queriedPanels) updatePanel(id, panel, moment);
  showConnection(true);
}

function showOutage(error) {
  showNotices([["bad", `The daemon does not answer: ${error.message}`]]);
  showConnection(false);
}

for (;;) {
  if (!document.hidden || !moments.length) await fetchMoment().then(showMoment, showOutage);
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
