/* Feeds events to an exported module. The same code runs on a PC and on a Cortex-M. */
#include "multirat_policy.h"

enum { PACKET, CORRECT_WAIT, CORRECT_ENERGY, FAILED, SET_CLOCK };

typedef struct {
    uint32_t kind, now_ms, value;
    uint16_t size_bytes, priority;
    uint8_t source, radio, spare[2], modes[8];
} event;

typedef struct {
    uint32_t action, radio, hold_ms, checksum;
} result;

static void poll_all(multirat_state *s, const event *e)
{
    multirat_decision d;
    multirat_packet p;
    while (multirat_poll(s, e->now_ms, e->modes, &d)) {
        if (d.action != MULTIRAT_RETRY) continue;
        p.size_bytes = 12;
        p.priority = 3000;
        p.source = d.source;
        p.is_retry = 1;
        p.age_ms = e->value;
        multirat_decide(s, e->now_ms, e->modes, &p, &d);
    }
}

uint32_t drive(const event *e, uint32_t count, result *out)
{
    multirat_state s;
    multirat_decision d;
    multirat_packet p;
    multirat_init(&s, 0, 0);
    for (; count--; e++, out++) {
        d.action = d.radio = 0;
        d.hold_ms = 0;
        if (e->kind == PACKET) {
            if (multirat_next_due_ms(&s) != MULTIRAT_NEVER) poll_all(&s, e);
            p.size_bytes = e->size_bytes;
            p.priority = e->priority;
            p.source = e->source;
            p.is_retry = 0;
            p.age_ms = e->value;
            multirat_decide(&s, e->now_ms, e->modes, &p, &d);
        }
        if (e->kind == CORRECT_WAIT) multirat_correct_wait(&s, e->now_ms, e->radio, e->value);
        if (e->kind == CORRECT_ENERGY) multirat_correct_energy(&s, (int32_t)e->value);
        if (e->kind == FAILED) multirat_failed(&s, e->source);
        if (e->kind == SET_CLOCK) multirat_set_clock(&s, e->now_ms, e->value);
        out->action = d.action;
        out->radio = d.radio;
        out->hold_ms = d.hold_ms;
        out->checksum = s.checksum;
    }
    return sizeof s;
}

#if __STDC_HOSTED__
#include <stdio.h>

int main(void)
{
    static event events[200000];
    static result results[200000];
    size_t count = fread(events, sizeof *events, 200000, stdin);
    drive(events, (uint32_t)count, results);
    fwrite(results, sizeof *results, count, stdout);
    return multirat_selftest();
}
#endif
