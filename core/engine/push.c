/* The engine for one chain that hands over a draw at a time. */
#include <math.h>
#include <string.h>

#include "core/engine/state.h"

ts_pushed ts_pushed_create(ts_arena *arena, size_t columns) {
    enum { HELD_VALUES = 4096 };
    size_t capacity = 1 + HELD_VALUES / (columns + 1);
    return (ts_pushed){ts_arena_take(arena, capacity, (columns + 1) * sizeof(double)), capacity};
}

static void refuse(ts_engine *engine) {
    engine->failure = "ts_engine_push needs one chain and a fixed warm-up";
    engine->status = TS_BROKEN;
    engine->phase = TS_FINISHED;
}

/* How many draws can be held before one of them could bring a look. */
static size_t draws_until_due(const ts_engine *engine, ts_request request) {
    uint64_t ahead = request.first - engine->pushed.count - 1;
    uint64_t due = ahead + (engine->phase == TS_CLOSING ? 1 : request.count);
    return due < engine->pushed.capacity ? due : engine->pushed.capacity;
}

void ts_pushed_flush(ts_engine *engine) {
    ts_pushed *pushed = &engine->pushed;
    if (pushed->held == 0) return;
    size_t stride = engine->config.names.count + 1;
    uint64_t first = pushed->count + 1;
    pushed->count += pushed->held;
    pushed->held = pushed->due = 0;
    if (engine->config.chains > 1 || engine->config.warmup_rule != TS_WARMUP_FIXED) refuse(engine);
    for (ts_request request; (request = ts_engine_next(engine)).want != TS_WANT_NOTHING;) {
        if (request.want == TS_WANT_TIME) {
            ts_engine_work(engine);
        } else if (request.first > pushed->count) {
            pushed->due = draws_until_due(engine, request);
            return;
        } else {
            const double *row = pushed->rows + (request.first - first) * stride;
            size_t rows = pushed->count - request.first + 1;
            ts_engine_feed(engine, &(ts_block){row, rows, stride, row + stride - 1, stride});
        }
    }
}

bool ts_engine_push(ts_engine *engine, const double *draw, double regen) {
    ts_pushed *pushed = &engine->pushed;
    size_t columns = engine->config.names.count;
    double *row = pushed->rows + pushed->held++ * (columns + 1);
    memcpy(row, draw, columns * sizeof *draw);
    row[columns] = regen;
    /* That is how ts_independence_step reports a weight above the bound that was vouched for. */
    if (regen == INFINITY)
        ts_engine_refute_certificate(
            engine, "A weight is above its bound, so no certified goal can be met.");
    if (pushed->held >= pushed->due) ts_pushed_flush(engine);
    return engine->phase == TS_FINISHED;
}
