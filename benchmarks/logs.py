"""Reading and replaying large logs."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import MULTIRAT, Targets, run

ROWS, UPLINKS = 10_000_000, 280_000
TIMES = {
    "seconds": "round(n * 3.0 + hash(n) % 1000 / 1000, 3)",
    "ISO times": "strftime(make_timestamp((1700000000 + 3 * n) * 1000000), '%Y-%m-%dT%H:%M:%SZ')",
}
UPLINK = """
SELECT {'device_id': 'node-' || n % 20, 'application_ids': {'application_id': 'meters'}}
        AS end_device_ids,
    [md5(n::VARCHAR), md5((n + 1)::VARCHAR)] AS correlation_ids,
    strftime(make_timestamp((1700000000 + 9 * n) * 1000000), '%Y-%m-%dT%H:%M:%S.123456789Z')
        AS received_at,
    {'f_cnt': n, 'frm_payload': base64(md5(n::VARCHAR)[:10 + n % 20]::BLOB),
     'rx_metadata': [{'gateway_ids': {'gateway_id': 'roof-' || g}, 'rssi': -90 - g, 'snr': 7.5,
                      'uplink_token': sha256((n + g)::VARCHAR)} FOR g IN range(3)]}
        AS uplink_message
"""


def trace(path, packets):
    done = run([*MULTIRAT, "trace", path, "--json"])
    if json.loads(done.output)["packets"] != packets:
        raise SystemExit(f"misread {path}")
    return done


def write(query, path):
    """In a process of its own, because a child's peak memory starts from its parent's."""
    statement = f"SET enable_progress_bar = false; COPY ({query}) TO '{path}'"
    subprocess.run([sys.executable, "-c", f"import duckdb; duckdb.sql({statement!r})"], check=True)


with Targets() as targets, tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "log.csv"
    for name, time in TIMES.items():
        columns = f"{time} AS time, 10 + hash(n) % 40 AS size, hash(-n) % 100 / 100 AS priority"
        write(f"SELECT {columns} FROM range({ROWS}) rows(n)", path)
        read = trace(path, ROWS)
        targets.at_most(f"10 million rows with {name}", read.seconds, 10, "s")
        targets.at_most("  memory", read.peak_mb, 1500, "MB")
    for preset in ("paper", "field"):
        run([*MULTIRAT, "train", preset, f"--out={folder}"], stderr=subprocess.DEVNULL)
        replay = [*MULTIRAT, "replay", preset, f"--policy={folder}", f"--trace={path}"]
        done = run(replay, keep_output=False)
        targets.at_most(f"  replayed to CSV on {preset}", done.seconds - read.seconds, 20, "s more")
        targets.note("  memory", done.peak_mb, "MB")
    path = Path(folder) / "export.json"
    write(f"{UPLINK} FROM range({UPLINKS}) rows(n)", path)
    label = f"a Things Stack export of {path.stat().st_size / 1e6:.0f} MB"
    targets.at_most(label, trace(path, UPLINKS).seconds, 5, "s")
