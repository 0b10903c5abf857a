"""A real S3-compatible server."""

import json
from contextlib import suppress

from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.harness import Program, free_port

ACCESS_KEY, SECRET_KEY = "test-access", "test-secret"


class SeaweedFS(Program):
    def __init__(self, directory, host="127.0.0.1"):
        ports = {
            f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        self.endpoint = f"http://{host}:{ports['s3.port']}"
        self.settings = {
            "store_url": "s3://bucket/chowline",
            "AWS_ENDPOINT": self.endpoint,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        }
        keys = {"access_key_id": ACCESS_KEY, "secret_access_key": SECRET_KEY}
        client = {"client_options": {"allow_http": True}, "retry_config": {"max_retries": 0}}
        self.bucket = S3Store("bucket", endpoint=self.endpoint, region="us-east-1", **keys, **client)
        options = {"ip": "127.0.0.1", "ip.bind": "127.0.0.1", "s3.ip.bind": host, "master.telemetry": "false"}
        options |= {"s3": "true", "s3.config": "s3.json", "s3.port.iceberg": 0, "dir": ".", **ports}
        options |= {"master.volumeSizeLimitMB": 16, "volume.minFreeSpace": "0.1", "volume.max": 20}
        options |= {"filer.localSocket": "filer.sock", "s3.localSocket": "s3.sock"}
        super().__init__(directory, ["weed", "server", *(f"-{name}={value}" for name, value in options.items())])
        credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (self.directory / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def stop(self):
        self.kill()

    def is_ready(self):
        """An administrator's first write makes the bucket."""
        with suppress(BaseError, OSError):
            return self.bucket.put("first", b"x")
