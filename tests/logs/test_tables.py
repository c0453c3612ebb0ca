"""Logs as people and their tools save them."""

import gzip
import json
from datetime import UTC, datetime

import duckdb
import numpy as np
import pandas as pd
import pytest

import multirat
from multirat import InputError, LogOptions

CLEAN = "time,size,priority\n1.5,10,0.25\n2,20,1\n90000,30,0\n"
PACKETS = [[1.5, 2, 90_000], [10, 20, 30], [0.25, 1, 0]]
NOON_S = datetime(2024, 3, 25, 12, 30, tzinfo=UTC).timestamp()


@pytest.fixture
def read(tmp_path):
    def read(content, name="log.csv", labels=None, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        log = multirat.read_log(tmp_path / name, LogOptions(**options), priority_labels=labels)
        assert log.reading.rows == log.summary.packets + sum(log.reading.skipped.values())
        return log

    return read


def columns(log):
    (device,) = log.devices
    return [
        None if c is None else c.tolist()
        for c in (device.time_s, device.size_bytes, device.priority)
    ]


RECORDS = [
    dict(zip(("time", "size", "priority"), row, strict=True)) for row in zip(*PACKETS, strict=True)
]
FORMS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "padded": CLEAN.upper().replace(",", " , "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "title": "Node 7, time log,\nExported,2024-01-05,\n\n" + CLEAN,
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "no last newline": CLEAN.strip(),
    "units": "Time (s),Size [B],Priority\n1.5,10 B,25%\n2,20 B,100%\n90000,30 B,0%\n",
    "newest first": "time,size,priority\n90000,30,0\n2,20,1\n1.5,10,0.25\n",
    "joined": CLEAN.replace("2,20", "time,size,priority\n2,20"),
    "notes": 'time,size,priority,note\n1.5,10,0.25,"a,\nb"\n2,20,1,\n90000,30,0,c\n',
    "gzip": gzip.compress(CLEAN.encode()),
    "json": json.dumps(RECORDS, indent=2),
    "json with a mark": "\ufeff" + json.dumps(RECORDS),
    "json in an object": json.dumps({"count": 3, "rows": RECORDS}),
    "json lines": gzip.compress("\r\n\r\n".join(map(json.dumps, RECORDS)).encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_packets(read, form):
    assert columns(read(FORMS[form])) == PACKETS


def test_parquet_frames_and_arrays(tmp_path):
    frame = pd.DataFrame(RECORDS)
    duckdb.from_df(frame).select("time, {'size': size} AS body, priority").write_parquet(
        str(tmp_path / "p")
    )
    for source in (tmp_path / "p", frame, frame.set_index("time"), frame.to_dict("list")):
        assert columns(multirat.read_log(source)) == PACKETS
    stamps = {"when": np.array(["2024-03-25T12:30"], "M8[m]")}
    assert columns(multirat.read_log(stamps))[0] == [NOON_S]


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-25T12:30:00Z",
        "2024-03-25 12:30",
        "2024-03-25T14:30:00.000000000+02:00",
        "2024-03-25 07:30:00 -0500",
        "2024/03/25 12:30:00",
        "25/03/2024 12:30",
        "25.3.24 12:30:00,000",
        "3/25/2024 12:30:00 PM",
        "25 Mar 2024 12:30",
        "March 25, 2024 12:30 pm",
        "Mon, 25 Mar 2024 12:30:00 GMT",
        "20240325T123000Z",
        "1711369800",
        "1711369800000",
        "1711369800000000000",
    ],
)
def test_spellings_of_one_time(read, text):
    assert columns(read(f"time;lux\n{text};7\n"))[0] == [NOON_S]


def test_a_spreadsheets_day_numbers(read):
    assert columns(read("time\n45376.5208333333\n", time_format="spreadsheet"))[0] == [NOON_S]


def test_a_date_and_a_clock_in_two_columns(read):
    assert columns(read("Date,Time\n25/03/2024,12:30\n"))[0] == [NOON_S]


def test_ties_keep_their_order(read):
    assert columns(read("time,size\n5,1\n5,2\n4,3\n5,4\n"))[1] == [3, 1, 2, 4]


@pytest.mark.parametrize(
    "times",
    [
        ["2024-03-31 01:15", "2024-03-31 01:45", "2024-03-31 03:15"],
        [
            "2024-10-27 02:15",
            "2024-10-27 02:45",
            "2024-10-27 02:15",
            "2024-10-27 02:45",
            "2024-10-27 03:15",
        ],
        ["2024-10-27T00:15Z", "2024-10-27T02:45+02:00", "2024-10-27T02:15+01:00"],
    ],
)
def test_a_clock_change_neither_adds_nor_removes_time(read, times):
    time_s, _, _ = columns(read("\n".join(["time", *times]), timezone="Europe/Paris"))
    assert set(np.diff(time_s)) == {1800}
    assert time_s[0] % 86_400 in (4500, 8100)


def test_labels_and_other_scales_of_priority(read):
    assert columns(read("time,priority\n1,Alarm \n2,low\n", labels={"alarm": 1, "low": 0.1}))[
        2
    ] == [1, 0.1]
    assert columns(read("time,priority\n1,4\n2,1\n", priority_max=4))[2] == [1, 0.25]


def test_a_stray_date_is_counted_and_skipped(read, caplog):
    log = read("time\n1970-01-01 00:00:07\n2024-01-01 10:00:00\n2024-01-02 10:00:00\n")
    assert (log.summary.span_s, log.reading.skipped) == (86_400, {"stray dates": 1})
    assert "stray" in caplog.text


def test_devices_are_kept_apart(read):
    text = "time,device\n1,b\n2,a\n3,b\n"
    assert read(text).summary.devices == {"a": 1, "b": 2}
    assert columns(read(text, device="B"))[0] == [1, 3]


@pytest.mark.parametrize(
    ("text", "message", "option"),
    [
        (
            "time\n01/02/2024 10:00\n",
            "line 2.*--time-format day-first",
            {"time_format": "day-first"},
        ),
        (
            "sent,seen\n2024-01-01 10:00,2024-01-01 10:01\n",
            "--time-column",
            {"time_column": "SEEN"},
        ),
        ("time\n45376.5208333333\n", "day numbers", {"time_format": "spreadsheet"}),
        ("time,data\n1,abcd\n", "--payload-encoding hex", {"payload_encoding": "hex"}),
        (
            "time,priority\n1,0\n2,3\n",
            "line 3.*outside 0 to 1.*--priority-max",
            {"priority_max": 3},
        ),
        ("time,priority\n1,high\n", "priority_labels", {"priority_column": "none"}),
        ("time,size,bytes\n1,2,3\n", "--size-column", {"size_column": "3"}),
        ("1,20\n2,30\n", "--time-column", {"time_column": "1"}),
        ("time;size\n1;1.000\n2;5\n", "line 2.*'1.000'", {"skip_bad_rows": True}),
        ("t,size\n1,2\n\n\nsoon,2\n3,4\n", "line 5.*'soon'", {"skip_bad_rows": True}),
        ("t,size\n1,2\n2,-2\n", "line 3", {"skip_bad_rows": True}),
        ("t,size\n1,2\nnan,2\n3,2\n", "line 3", {"skip_bad_rows": True}),
        (CLEAN + "90001,3", "line 5.*cut off", {"skip_bad_rows": True}),
        (CLEAN + "90001,3,0,5\n", "line 5", {"skip_bad_rows": True}),
        ('{"time": 1}\n\n{"time": 2}\n{"ti', "line 4.*cut off", {"skip_bad_rows": True}),
    ],
)
def test_what_is_unclear_is_refused_with_the_option_that_settles_it(read, text, message, option):
    with pytest.raises(InputError, match=message):
        read(text)
    assert read(text, **option).summary.packets > 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("time,size\n", "no packets"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CLEAN.encode() * 99, mtime=0)[:-12] + bytes(4), "cannot be read"),
        ('[{"time": 1}, {"ti', "cannot be read"),
        (gzip.compress(b"time\n1\n", mtime=0)[:-4] + b"\xff" * 4, "past the limit"),
    ],
)
def test_unreadable_files_are_named(read, content, message):
    with pytest.raises(InputError, match=f"log.csv: .*{message}"):
        read(content)


def test_names_are_never_patterns_or_queries(read):
    read("time\n9\n", "a1.csv")
    for name in ("a*.csv", "a[1].csv", "a?.csv", "it's; --.csv"):
        assert columns(read(CLEAN, name)) == PACKETS
    name = "x'\"); DROP TABLE scan; -- $.* ~/"
    assert columns(read(json.dumps([{name: 5}]), time_column=name))[0] == [5]
    assert columns(multirat.read_log({name: [5]}, LogOptions(time_column=name)))[0] == [5]
