/* Frames, each after its length in two bytes, through the router into runs and their engines. */
#include "monitor/daemon/router.h"
#include "tests/fuzz/support.h"

static void ignore(ts_seat *seat) {
    (void)seat;
}

static bool always(ts_seat *seat) {
    return seat;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ts_router router = {.front = {ignore, always}, .roster = fuzz_roster_open()};
    for (size_t at = 0, length; at + 2 <= size; at += 2 + length) {
        length = data[at] | data[at + 1] << 8;
        if (length > size - at - 2) length = size - at - 2;
        void *frame = fuzz_copy(data + at + 2, length);
        ts_router_receive(&router, "peer", 4, frame, length);
        free(frame);
        ts_router_acknowledge(&router);
        fuzz_roster_turn(router.roster);
    }
    fuzz_roster_close(router.roster);
    return 0;
}
