"""Puts ClickHouse behind a Unix socket, in a process of its own, to be driven and measured exactly as riffle is.

It speaks just enough HTTP for one client: http.server would add its own time to every query.
"""
import socket
import sys
from io import BufferedRWPair

from tests.support.clickhouse import ClickHouse, ClickHouseError


def read_request_body(stream: BufferedRWPair) -> bytes | None:
    length = 0
    while (line := stream.readline()) != b"\r\n":
        if not line:
            return None
        if line.lower().startswith(b"content-length:"):
            length = int(line.partition(b":")[2])
    return stream.read(length)


def main(data_dir: str, socket_path: str, *options: str) -> None:
    with ClickHouse(data_dir, options) as server, socket.create_server(socket_path, family=socket.AF_UNIX) as listener:
        stream = listener.accept()[0].makefile("rwb")
        while (sql := read_request_body(stream)) is not None:
            try:
                status, body = b"200 OK", server.query(sql)
            except ClickHouseError as error:
                status, body = b"500 Error", str(error).encode()
            stream.write(b"HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body))
            stream.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
