"""Drives a daemon with clickhouse-connect. Arguments: its URL, the password, and the CREATE statement of `copy`."""
import datetime
import decimal
import ipaddress
import sys
import unittest
import uuid
from typing import Any

import clickhouse_connect

URL, PASSWORD, CREATE_COPY = sys.argv[1:]
# dbt connects with these, and fails unless system.settings lists them.
DBT_SETTINGS = {"mutations_sync": 3, "alter_sync": 3, "insert_distributed_sync": 1}


def connect(**options: object) -> Any:
    return clickhouse_connect.get_client(dsn=URL, password=PASSWORD, settings=DBT_SETTINGS, **options)


class ClientTest(unittest.TestCase):
    def test_copies_every_type(self) -> None:
        client = connect()
        client.command(CREATE_COPY)
        result = client.query("SELECT * FROM original ORDER BY id")
        first = result.first_item
        self.assertEqual(first["uuid"], uuid.UUID("00112233-4455-6677-8899-aabbccddeeff"))
        self.assertEqual(first["ip6"], ipaddress.ip_address("2001:db8::1"))
        self.assertEqual(first["d64"], decimal.Decimal("-1.0001"))
        self.assertEqual(first["day32"], datetime.date(1900, 1, 1))
        self.assertEqual(first["zoned"].utcoffset(), datetime.timedelta(hours=9))
        self.assertEqual(first["json"], {"a": 1, "b": {"c": [1.5, None]}})
        self.assertEqual(client.insert("copy", result.result_rows).written_rows, 3)

    def test_each_compression(self) -> None:
        rows = [(n, f"row {n}") for n in range(100_000)]
        for compression in ("lz4", "zstd", "gzip", False):
            client = connect(compress=compression)
            client.command("CREATE OR REPLACE TABLE many (n UInt32, s String) ENGINE = MergeTree ORDER BY n")
            client.insert("many", rows)
            self.assertEqual(client.query("SELECT * FROM many ORDER BY n").result_rows, rows)
            with client.query_row_block_stream("SELECT * FROM many", settings={"wait_end_of_query": 0}) as blocks:
                self.assertEqual(sum(map(len, blocks)), len(rows))

    def test_parameters_sessions_and_empty_results(self) -> None:
        client = connect()
        self.assertTrue(client.ping())
        values = {"s": "a\tb'c\\", "list": ["x", "y'"], "flag": True, "day": datetime.date(2024, 1, 1)}
        query = "SELECT {s:String} AS s, {list:Array(String)} AS list, {flag:Bool} AS flag, {day:Date} AS day"
        self.assertEqual(client.query(query, values).first_item, values)
        client.command("SET join_use_nulls = 1")
        self.assertEqual(client.command("SELECT value FROM system.settings WHERE name = 'join_use_nulls'"), 1)
        self.assertEqual(client.query("SELECT id, text FROM original LIMIT 0").column_names, ("id", "text"))
        self.assertEqual(client.query("SELECT id FROM original WHERE id = 0").result_rows, [])

    def test_errors(self) -> None:
        client = connect(compress=False)
        with self.assertRaisesRegex(Exception, "UNKNOWN_TABLE"):
            client.query("SELECT * FROM nothing")
        with self.assertRaisesRegex(Exception, "the condition of throwIf holds"):
            client.query("SELECT number + throwIf(number = 300000) FROM numbers(400000)",
                         settings={"wait_end_of_query": 0}).result_rows


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
