"""The module's calls one by one, on a LoRaWAN node that sends whenever it may."""

import subprocess

import numpy as np
import pytest

import multirat
from multirat.firmware import compiled
from multirat.firmware.policy import quantise
from multirat.firmware.source import module_files
from multirat.policies.baselines import radio_first

LORA = {"kind": "lorawan", "region": "EU868", "data_rate": 0, "message_energy": "1 J"}
MAIN = """#include <stdio.h>
#include <string.h>
#include "multirat_policy.c"
#define SHOW(x) printf("%%lu ", (unsigned long)(x))
#define DAY 86400000u
static multirat_state s;
static multirat_decision d;
static int sends(uint32_t now_ms) {
    multirat_packet p = {51, 100, 0, 0, 0};
    multirat_decide(&s, now_ms, 0, &p, &d);
    return d.action == MULTIRAT_SEND;
}
int main(void) { int i, n = 0; multirat_init(&s, 0, 0); %s return 0; }
"""


@pytest.fixture
def shown(tool, tmp_path):
    def run(body, joules=1000, **radio):
        battery = {"capacity": f"{joules} J", "lifetime": "1 d"}
        scenario = multirat.load_scenario(
            "field", {"radios": {"lora": LORA | radio}, "battery": battery}
        )
        policy = multirat.Policy("first", scenario, radio_first(scenario, "lora"))
        files = module_files(policy, "multirat", 16, []) | {"main.c": MAIN % body}
        program = compiled.build([tool("cc")], tmp_path, files, ["main.c"])
        return [int(word) for word in subprocess.check_output([program]).split()]

    return run


def test_a_wrapping_clock_counts_512_ms(shown):
    body = "multirat_init(&s, 0xFFFFFF00, 0); sends(0xFFFFFF00); sends(0x100); SHOW(d.wait_ms);"
    assert shown(body) == [279_348 - 512]  # 51 B at DR0 take 2,793.472 ms


def test_after_25_idle_days_a_send_starts_at_once(shown):
    assert shown("sends(0); SHOW(sends(25 * DAY)); SHOW(d.wait_ms);") == [1, 0]


def test_a_long_off_period_does_not_overflow(shown):
    assert shown("sends(0); sends(2794); SHOW(d.wait_ms);", duty_cycle="0.01 %") == [27_931_926]


def test_only_12_frames_start_in_an_hour(shown):
    assert shown("for (i = 0; i < 13; i++) n += sends(0) && d.wait_ms < 3600000; SHOW(n);") == [12]


def test_a_clock_that_is_set_back_renews_nothing(shown):
    body = "SHOW(sends(9 * DAY + 5)); SHOW(sends(3 * DAY)); SHOW(sends(4 * DAY));"
    assert shown(body, joules=1.5) == [1, 0, 1]


def test_after_a_reset_only_the_stated_time_passes(shown):
    body = "sends(20 * DAY); multirat_set_clock(&s, 0, 1000); sends(0); SHOW(d.wait_ms);"
    assert shown(body) == [279_348 - 1000]


def test_the_books_can_be_corrected(shown):
    body = """multirat_correct_wait(&s, 0, 0, 5000); sends(0); SHOW(d.wait_ms);
        multirat_correct_energy(&s, 1000000); SHOW(sends(0));
        multirat_correct_energy(&s, -600000); SHOW(sends(0));"""
    assert shown(body, joules=2.5) == [5000, 0, 1]


def test_any_flipped_bit_or_blank_memory_is_detected(shown):
    body = """sends(7); SHOW(multirat_is_valid(&s));
        for (i = 0; i < 8 * sizeof s; i++) {
            multirat_state copy = s;
            ((unsigned char *)&copy)[i / 8] ^= 1 << i % 8;
            n += multirat_is_valid(&copy);
        }
        memset(&s, 0, sizeof s); n += multirat_is_valid(&s);
        memset(&s, 255, sizeof s); SHOW(n + multirat_is_valid(&s));"""
    assert shown(body) == [1, 0]


def test_another_policys_state_is_detected(shown):
    words = shown("for (i = 0; i < sizeof s / 4; i++) SHOW(((uint32_t *)&s)[i]);")
    body = f"uint32_t saved[] = {{{str(words)[1:-1]}}}; memcpy(&s, saved, sizeof s);"
    body += "SHOW(multirat_is_valid(&s));"
    assert shown(body) + shown(body, data_rate=1) == [1, 0]


def test_scaled_is_the_exact_product_rounded_up(shown):
    rng = np.random.default_rng(0)
    x, mantissa = (rng.integers(0, 2**bits, 400) >> rng.integers(0, bits, 400) for bits in (32, 26))
    cases = list(zip(x.tolist(), mantissa.tolist(), rng.integers(0, 64, 400).tolist(), strict=True))
    body = "".join(f"SHOW(scaled({x}u, FACTOR({m}, {shift})));" for x, m, shift in cases)
    assert shown(body) == [min(-(-x * m >> shift), 2**30) for x, m, shift in cases]


def test_the_quantiser_rounds():
    assert quantise(np.array([0.29, -0.29]), 0.1).tolist() == [3, -3]
