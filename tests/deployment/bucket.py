"""An S3 server in memory, with just what the store uses, which can be made to misbehave."""

import re
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


class Bucket(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.objects, self.listings, self.lock = {}, [], threading.Lock()
        self.conditional = True
        self.refusal = lambda method, key: None  # a status to answer with
        self.settings = {
            "store_url": "s3://bucket",
            "AWS_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "AWS_ACCESS_KEY_ID": "test-access",
            "AWS_SECRET_ACCESS_KEY": "test-secret",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A stopped service drops its connections."""

    def answer(self, method, key, query, headers, body):
        if status := self.refusal(method, key):
            return status, b"<Error><Code>Refused</Code></Error>"
        if "list-type" in query:
            return 200, self._listing(query.get("prefix", ""), query.get("start-after", ""))
        if "delete" in query:
            keys = re.findall(r"<Key>(.*?)</Key>", body.decode())
            for each in keys:
                self.objects.pop(each, None)
            deleted = "".join(f"<Deleted><Key>{each}</Key></Deleted>" for each in keys)
            return 200, f"<DeleteResult>{deleted}</DeleteResult>".encode()
        if method == "PUT":
            if self.conditional and "if-none-match" in headers and key in self.objects:
                return 412, b""
            self.objects[key] = body, datetime.now(UTC)
            return 200, b""
        return (200, self.objects[key][0]) if key in self.objects else (404, b"")

    def _listing(self, prefix, after):
        self.listings.append(prefix)
        entries = "".join(
            f"<Contents><Key>{key}</Key><Size>{len(content)}</Size><ETag>{written.timestamp()}</ETag>"
            f"<LastModified>{written.isoformat()}</LastModified></Contents>"
            for key, (content, written) in sorted(self.objects.items())
            if key.startswith(prefix) and key > after
        )
        return f"<ListBucketResult>{entries}</ListBucketResult>".encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        key, query = unquote(url.path).removeprefix("/bucket/"), dict(parse_qsl(url.query, keep_blank_values=True))
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        with self.server.lock:
            status, content = self.server.answer(self.command, key, query, self.headers, body)
        self.send_response(status)
        self.send_header("Content-Length", len(content))
        self.send_header("ETag", '"0"')
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_HEAD = do_PUT = do_POST = do_GET

    def log_message(self, *_):
        pass
