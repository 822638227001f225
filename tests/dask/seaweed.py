"""A real S3-compatible server for the tests and benchmarks: SeaweedFS, on loopback and with no telemetry."""

import json
import os
import secrets
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest import mock

import fsspec.config
from s3fs import S3FileSystem

WRITER, READER, TEAM = "WRITERKEYID", "READERKEYID", "TEAMKEYID"
_ACTIONS = {WRITER: ["Admin"], READER: ["Read", "List"], TEAM: ["Read:lake/team/*", "List:lake/team/*"]}
_PORTS = [f"{server}.port{kind}" for server in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
# By default a bucket gets seven, which a new server is slow to make.
_ONE_VOLUME = {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}


@contextmanager
def serving(folder: Path):
    """Yield a client, with the bucket `lake`. Meanwhile the environment names no other server or keys."""
    folder.mkdir(exist_ok=True)
    secret, ports = secrets.token_hex(20), dict(zip(_PORTS, _free_ports(len(_PORTS)), strict=True))
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": secret}], "actions": actions}
        for key, actions in _ACTIONS.items()
    ]
    (folder / "keys.json").write_text(json.dumps({"identities": identities}))
    options = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 1000,
        "volume.max": 100,
        "volume.minFreeSpace": 0,
        "filer.localSocket": "filer.sock",
        "s3": "true",
        "s3.localSocket": "s3.sock",
        "s3.port.iceberg": 0,
        "s3.config": folder / "keys.json",
    }
    command = ["weed", "server", *(f"-{name}={value}" for name, value in options.items())]
    others = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(("AWS_", "FSSPEC_")) and not name.upper().endswith("_PROXY")
    }
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    settings = {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": WRITER,
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_MAX_ATTEMPTS": "1",
        "FSSPEC_CONFIG_DIR": str(folder / "no-settings"),
    }
    with (
        mock.patch.dict(os.environ, others | settings, clear=True),
        mock.patch.dict(fsspec.config.conf, clear=True),
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, cwd=folder, env=others | _ONE_VOLUME, stdout=log, stderr=log) as server,
    ):
        try:
            client = S3FileSystem(key=WRITER, secret=secret, endpoint_url=endpoint, use_listings_cache=False)
            _wait_for(
                server, folder, lambda: socket.create_connection(("127.0.0.1", ports["s3.port"])).close()
            )
            client.mkdir("lake")
            # Version 4.18 fails writes for its first 15 s, but for the one that makes the volume.
            for _ in range(2):
                _wait_for(server, folder, lambda: client.pipe_file("lake/first", b"ready"))
            yield client
        finally:
            server.kill()
            for name in ("master", "volume", "filer", "s3"):  # No option moves these sockets.
                Path(f"/tmp/seaweedfs-{name}-grpc-{ports[f'{name}.port.grpc']}.sock").unlink(missing_ok=True)


def _free_ports(count):
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


def _wait_for(server, folder, attempt):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            return attempt()
        time.sleep(0.05)
    raise RuntimeError(f"SeaweedFS did not start:\n{(folder / 'log').read_text()[-3000:]}")
