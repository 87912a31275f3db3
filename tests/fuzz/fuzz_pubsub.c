/* Each line as a published message. An empty one breaks the connection. */
#include "monitor/daemon/subscriber.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ts_roster *roster = fuzz_roster_open();
    ts_publisher silent = {0};
    ts_subscriber subscriber;
    ts_subscriber_init(&subscriber, roster, &silent, "ipc:///fuzz");
    for (size_t at = 0, length; at < size; at += length + 1) {
        const uint8_t *end = memchr(data + at, '\n', size - at);
        length = end ? (size_t)(end - data) - at : size - at;
        char *message = fuzz_copy(data + at, length);
        ts_subscriber_receive(&subscriber, message, length);
        free(message);
        subscriber.connection += !length;
        fuzz_roster_turn(roster);
    }
    ts_subscriber_close(&subscriber);
    fuzz_roster_close(roster);
    return 0;
}
