#include "transport/wire/message.h"

#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the wire is little-endian, and numbers are copied to it as they lie in memory"
#endif

typedef struct header {
    uint8_t magic[2], version, type;
    uint16_t flags, epoch;
    uint64_t attach, sent, first;
} header;

_Static_assert(sizeof(header) == TS_WIRE_HEADER, "the header has no padding");

void ts_message_encode(const ts_message *message, void *frame) {
    header head = {{'T', 'S'},     TS_WIRE_VERSION, (uint8_t)message->type, message->flags,
                   message->epoch, message->attach, message->sent,          message->first};
    memcpy(frame, &head, sizeof head);
    if (message->size) memcpy((char *)frame + sizeof head, message->body, message->size);
}

const char *ts_message_decode(const void *frame, size_t size, ts_message *message) {
    *message = (ts_message){0};
    header head;
    if (size < sizeof head) return "it is shorter than a header";
    memcpy(&head, frame, sizeof head);
    if (head.magic[0] != 'T' || head.magic[1] != 'S') return "it does not start with TS";
    *message = (ts_message){.type = head.type,
                            .flags = head.flags,
                            .epoch = head.epoch,
                            .attach = head.attach,
                            .sent = head.sent,
                            .first = head.first,
                            .body = (const char *)frame + sizeof head,
                            .size = size - sizeof head};
    /* ERROR is the same in every version, so that it can say that the versions differ. */
    if (head.version != TS_WIRE_VERSION && head.type != TS_ERROR)
        return "the client and the monitor speak different versions of the wire format";
    if (head.sent > TS_WIRE_LAST_DRAW || head.first > TS_WIRE_LAST_DRAW)
        return "a number in its header is above 2^48";
    return NULL;
}

const char *ts_hello_decode(const ts_message *message, ts_hello *hello) {
    uint32_t numbers[3];
    if (message->size <= sizeof numbers) return "HELLO is cut short";
    memcpy(numbers, message->body, sizeof numbers);
    const char *text = (const char *)message->body + sizeof numbers;
    size_t size = message->size - sizeof numbers;
    uint64_t strings = 0;
    for (size_t i = 0; i < size; i++) strings += text[i] == '\0';
    if (text[size - 1] || strings != UINT64_C(2) + numbers[1] + numbers[2])
        return "HELLO does not hold the strings that it counts";
    *hello = (ts_hello){.run = text,
                        .token = text + strlen(text) + 1,
                        .max_treedepth = numbers[0],
                        .column_count = numbers[1],
                        .option_count = numbers[2]};
    hello->words = hello->token + strlen(hello->token) + 1;
    return NULL;
}
