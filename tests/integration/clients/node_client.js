// Drives a daemon with @clickhouse/client. Arguments: its URL, the password, and the CREATE statement of `copy`.
const assert = require("node:assert/strict");
const { createClient } = require("@clickhouse/client");

const [url, password, createCopy] = process.argv.slice(2);
const rowsOf = async (client, query, more) => (await client.query({ query, format: "JSONEachRow", ...more })).json();

async function copyEveryType(client) {
  await client.command({ query: createCopy });
  const clickhouse_settings = { output_format_json_quote_64bit_integers: 1, output_format_json_quote_decimals: 1 };
  const rows = await rowsOf(client, "SELECT * FROM original ORDER BY id", { clickhouse_settings });
  assert.equal(rows[2].u64, "18446744073709551615");
  assert.deepEqual(rows[0].map, { k: [1, 2] });
  const { summary } = await client.insert({
    table: "copy", values: rows.slice(0, 2), format: "JSONEachRow",
    clickhouse_settings: { async_insert: 1, wait_for_async_insert: 1 },
  });
  assert.equal(summary.written_rows, "2");
  await client.insert({ table: "copy", values: [Object.values(rows[2])] });
}

async function bindParameters(client) {
  const query_params = { s: "a\tb'c\\", list: ["x", "y'"], map: { k: 1 }, none: null, flag: true, at: new Date(1704067200123) };
  const query = `SELECT {s:String} AS s, {list:Array(String)} AS list, {map:Map(String, UInt8)} AS map,
                        {none:Nullable(Int8)} AS none, {flag:Bool} AS flag, {at:DateTime64(3)} AS at`;
  assert.deepEqual(await rowsOf(client, query, { query_params }), [{ ...query_params, at: "2024-01-01 00:00:00.123" }]);
}

async function countStreamed(client, query) {
  let count = 0;
  for await (const rows of (await client.query({ query, format: "JSONEachRow" })).stream()) count += rows.length;
  return count;
}

async function main() {
  const plain = createClient({ url, password, session_id: "node" });
  const packed = createClient({ url, password, compression: { request: true, response: true } });
  assert.ok((await plain.ping()).success && (await plain.ping({ select: true })).success);
  await copyEveryType(packed);
  await bindParameters(plain);

  await plain.command({ query: "SET session_timezone = 'Asia/Tokyo'" });
  const document = await (await plain.query({ query: "SELECT toDateTime(0) AS t" })).json();
  assert.deepEqual([document.meta, document.data], [[{ name: "t", type: "DateTime" }], [{ t: "1970-01-01 09:00:00" }]]);

  for (const client of [plain, packed]) assert.equal(await countStreamed(client, "SELECT * FROM numbers(200000)"), 200000);
  await assert.rejects(plain.query({ query: "SELECT * FROM nothing" }), { code: "60", type: "UNKNOWN_TABLE" });
  await assert.rejects(countStreamed(plain, "SELECT throwIf(number = 200000) AS n FROM numbers(300000)"), { code: "395" });
  await assert.rejects(createClient({ url, password: "wrong" }).query({ query: "SELECT 1" }), { code: "516" });
}

main().then(() => process.exit(0), (error) => {
  console.error(error);
  process.exit(1);
});
