"""Network servers' exports, and the real logs in ../shared."""

import base64
import json

import pytest

import multirat
from multirat import InputError, LogOptions


def payload(size):
    return base64.b64encode(b"\x69\xb7\x1d"[:1] * size).decode()


def things_stack(device, second, **message):
    return {
        "end_device_ids": {"device_id": device},
        "received_at": f"2024-05-01T10:00:0{second}.123456789Z",
        **message,
    }


THINGS = [
    things_stack("b", 4, uplink_message={"frm_payload": payload(7)}),
    things_stack("a", 3, uplink_message={"f_cnt": 2}),
    things_stack(
        "a",
        2,
        uplink_message={
            "frm_payload": payload(12),
            "received_at": "0001-01-01T00:00:00Z",
            "rx_metadata": [{}, {}],
        },
    ),
    things_stack("a", 1, join_accept={"session_key_id": "AA=="}),
]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(json.dumps, THINGS)),
        "\n\n".join(json.dumps({"result": record}) for record in THINGS),
        json.dumps(THINGS, indent=1),
    ],
    ids=["lines", "results", "array"],
)
def test_the_things_stack(tmp_path, text):
    (tmp_path / "export").write_text(text)
    log = multirat.read_log(tmp_path / "export")
    assert {device.name: device.size_bytes.tolist() for device in log.devices} == {
        "a": [12, 0],
        "b": [7],
    }
    assert log.devices[0].time_s % 86_400 == pytest.approx([36_002.123456, 36_003.123456])
    assert log.reading.skipped == {"not an uplink": 1}


def test_chirpstack(tmp_path):
    def event(eui, clock, **fields):
        return {
            "time": f"2024-05-01T{clock}+00:00",
            "deviceInfo": {"deviceName": "door", "devEui": eui},
            **fields,
        }

    events = [
        event("01", "10:00:00", devAddr="0a"),
        event("01", "10:00:01.5", fPort=1, data="abcd", rxInfo=[{}]),
        event("01", "10:00:02", margin=7, batteryLevel=90),
        event("01", "10:00:03", fCntDown=1, txInfo={"frequency": 1}),
        event("02", "10:00:04.000000001", rxInfo=[{}]),
    ]
    (tmp_path / "events").write_text("\n".join(map(json.dumps, events)))
    log = multirat.read_log(tmp_path / "events")
    assert {d.name: d.size_bytes.tolist() for d in log.devices} == {"door 01": [3], "door 02": [0]}
    assert multirat.read_log(tmp_path / "events", LogOptions(device="02")).summary.packets == 1


@pytest.mark.parametrize(
    ("name", "time_column", "packets", "days", "sizes"),
    [
        ("rfid_finches_21d.csv", None, 17_511, 19, None),
        ("smarthome_brightness_28d.tsv", None, 2921, 28, None),
        ("helium_fieldtester_14d.ndjson", None, 1124, 11, (6, 17)),
        ("requea_gateway_semicolon_7d.csv", "Date Time", 539, 7, None),
        ("chirpstack_v3_sainteynard_7d.ndjson", "_date", 690, 7, (16, 45)),
    ],
)
def test_real_logs(shared, name, time_column, packets, days, sizes):
    path = shared / "traces" / name
    if time_column:
        with pytest.raises(InputError, match="--time-column"):
            multirat.read_log(path)
    log = multirat.read_log(path, LogOptions(time_column=time_column))
    summary = log.summary
    assert (summary.packets, summary.days, summary.priority) == (packets, days, None)
    assert sizes == (summary.size_bytes and (summary.size_bytes.min, summary.size_bytes.max))
    training = multirat.train("field", trace=log, iterations=20)
    assert 0.7 < training.comparison.policies[training.policy.name].share_of_bound <= 1


def test_trace_says_how_a_log_was_read(command, tmp_path):
    (tmp_path / "log.csv").write_text("time,size,lux\n10,5,1\n,,\n70,6,2\n")
    printed = json.loads(command("trace", "log.csv", "--json").stdout)
    assert (printed["packets"], printed["span_s"], printed["bytes"]) == (2, 60, 11)
    assert all(
        words in command("trace", "log.csv").stdout
        for words in ("2 packets of 3", "1 empty", "lux")
    )
