/* Nearly every stored instant is a head, which is some of YYYY-MM-DD HH:MM:SS.fffffffff from its
** start, and then a tail of a few bytes that gives the zone. A column has few lengths of head and
** few tails, so they are learnt from fj_iso8601_read, which stays the only judge of the grammar.
**
** A block of rows takes three steps. The first copies each head and looks up its tail. The second
** checks the heads against the pattern and turns their digits into instants, in a loop without
** branches that the compiler vectorises across rows. The third gives fj_iso8601_read any row that
** was doubtful, and learns from it. */
#include "src/storage/iso8601.h"

#include "src/base/machine.h"

/* A head is four little-endian words: "YYYY-MM-", "DD HH:MM", ":SS.ffff" and "fffff". */
enum {
  BATCH_BLOCK = 64,
  BATCH_WORD = sizeof(uint64_t),
  BATCH_HEAD_WORDS = 4,
  BATCH_HEAD_BYTES = BATCH_HEAD_WORDS * BATCH_WORD,
  BATCH_LONGEST_TAIL = BATCH_WORD - 1,
  BATCH_SIZES = FJ_SPELT_IN_FULL + BATCH_LONGEST_TAIL + 1,
  BATCH_TAIL_BITS = 8
};

/* Where the head ends in text of some size. Zeroed, it gives the month 0, which is doubtful. */
typedef struct BatchLayout {
  uint64_t head_mask[BATCH_HEAD_WORDS];
  uint64_t tail_mask; /* of the text's last word */
  uint64_t lengths;   /* of the head and the tail, in the one byte that no tail reaches */
} BatchLayout;

typedef struct BatchTail {
  uint64_t key; /* its bytes and the layout's lengths */
  int32_t zone;
} BatchTail;

typedef struct BatchReader {
  FjColumn values, keys;
  uint32_t vectorised;
  BatchLayout layouts[BATCH_SIZES]; /* the last that was learnt for each size */
  BatchTail tails[1 << BATCH_TAIL_BITS];
} BatchReader;

typedef struct BatchBlock {
  uint64_t heads[BATCH_BLOCK][BATCH_HEAD_WORDS]; /* see batch_take_head */
  int32_t zones[BATCH_BLOCK];
  uint32_t sound[BATCH_BLOCK]; /* 0 for a doubtful row */
} BatchBlock;

/* Whether the row has a layout, and all of a head's words can be loaded from it. */
FJ_INLINE bool batch_can_load(const FjColumn *values, uint32_t row) {
  const FjCell cell = values->cells[row];
  return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && values->types[row] == FJ_TEXT &&
         cell.span.size >= FJ_SPELT_DATE && cell.span.size < BATCH_SIZES &&
         cell.span.offset + BATCH_HEAD_BYTES <= values->bytes_used;
}

/* Leaves the value of each digit, and 0 for each separator and past the head's end. */
FJ_INLINE void batch_take_head(const uint8_t *text, const BatchLayout *layout,
                               uint64_t *restrict head) {
  static const uint8_t pattern[BATCH_HEAD_BYTES] = "0000-00-00 00:00:00.000000000";
  for (size_t w = 0; w < BATCH_HEAD_WORDS; w++) {
    head[w] = (fj_load_word(text + w * BATCH_WORD, BATCH_WORD) ^
               fj_load_word(pattern + w * BATCH_WORD, BATCH_WORD)) &
              layout->head_mask[w];
  }
}

/* Sets the top bit of each byte that is above its limit. */
FJ_INLINE uint64_t batch_excess(uint64_t word, uint64_t limits) {
  return (word | (word + (UINT64_C(0x7f7f7f7f7f7f7f7f) - limits))) & UINT64_C(0x8080808080808080);
}

/* Whether the head has digits and separators where the pattern does, or a T for its space. */
FJ_INLINE bool batch_head_fits(const uint64_t *head) {
  const uint64_t t_for_space = (uint64_t)('T' ^ ' ') << 16;
  const uint64_t second = head[1] ^ ((head[1] & 0xff0000) == t_for_space ? t_for_space : 0);
  return !(batch_excess(head[0], UINT64_C(0x0009090009090909)) |
           batch_excess(second, UINT64_C(0x0909000909000909)) |
           batch_excess(head[2], UINT64_C(0x0909090900090900)) |
           batch_excess(head[3], UINT64_C(0x0000000909090909)));
}

FJ_INLINE uint64_t batch_tail_key(const uint8_t *end, const BatchLayout *layout) {
  return (fj_load_word(end - BATCH_WORD, BATCH_WORD) & layout->tail_mask) | layout->lengths;
}

FJ_INLINE BatchTail *batch_tail(BatchReader *reader, uint64_t key) {
  return &reader->tails[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BATCH_TAIL_BITS)];
}

FJ_INLINE void batch_gather(BatchReader *reader, BatchBlock *restrict block, uint32_t first,
                            uint32_t count) {
  const FjColumn values = fj_column_slice(&reader->values, first, count);
  for (uint32_t i = 0; i < count; i++) {
    if (!batch_can_load(&values, i)) {
      block->sound[i] = 0;
      continue;
    }
    const FjCell cell = values.cells[i];
    const uint8_t *text = values.bytes + cell.span.offset;
    const BatchLayout *layout = &reader->layouts[cell.span.size];
    const uint64_t key = batch_tail_key(text + cell.span.size, layout);
    const BatchTail *tail = batch_tail(reader, key);
    batch_take_head(text, layout, block->heads[i]);
    block->sound[i] = tail->key == key;
    block->zones[i] = tail->zone;
  }
}

/* The number that the two digits from a word's byte `at` make. */
FJ_INLINE uint32_t batch_pair(uint64_t word, uint32_t at) {
  const uint32_t both = (uint32_t)(word >> at * 8);
  return (both & 0xf) * 10 + (both >> 8 & 0xf);
}

FJ_INLINE void batch_convert(BatchBlock *restrict block, uint32_t count, FjCell *restrict cells) {
  for (uint32_t i = 0; i < count; i++) {
    const uint64_t *head = block->heads[i];
    const FjCivil civil = {.year = batch_pair(head[0], 0) * 100 + batch_pair(head[0], 2),
                           .month = batch_pair(head[0], 5),
                           .day = batch_pair(head[1], 0),
                           .hour = batch_pair(head[1], 3),
                           .minute = batch_pair(head[1], 6),
                           .second = batch_pair(head[2], 1),
                           .nanosecond =
                               (batch_pair(head[2], 4) * 100 + batch_pair(head[2], 6)) * 100000 +
                               (batch_pair(head[3], 0) * 100 + batch_pair(head[3], 2)) * 10 +
                               (uint32_t)(head[3] >> 32 & 0xf)};
    const FjTime time = fj_civil_time(civil, block->zones[i]);
    block->sound[i] &= (uint32_t)batch_head_fits(head) & (uint32_t)fj_civil_is_ordinary(civil) &
                       (uint32_t)fj_instant_is_narrow(time);
    /* Unsigned, since a doubtful row may overflow. */
    cells[i].integer = (int64_t)((uint64_t)time.seconds * FJ_SECOND + (uint64_t)time.nanoseconds);
  }
}

static void batch_learn(BatchReader *reader, FjValue text, const FjReading *reading) {
  const uint32_t length = text.size - reading->tail;
  if (length > FJ_SPELT_IN_FULL || reading->tail > BATCH_LONGEST_TAIL) return;
  BatchLayout layout = {.tail_mask = ~(UINT64_MAX >> reading->tail * 8),
                        .lengths = length * BATCH_WORD + reading->tail};
  memset(layout.head_mask, UINT8_MAX, length);
  uint64_t head[BATCH_HEAD_WORDS];
  batch_take_head(text.bytes, &layout, head);
  if (!batch_head_fits(head)) return;
  const uint64_t key = batch_tail_key(text.bytes + text.size, &layout);
  reader->layouts[text.size] = layout;
  *batch_tail(reader, key) = (BatchTail){key, reading->zone};
}

static void batch_read_doubtful(BatchReader *reader, uint32_t row) {
  const FjValue value = fj_column_value(&reader->values, row);
  if (value.type != FJ_TEXT) return;
  const FjReading reading = fj_iso8601_read(value);
  if (reading.form != FJ_FORM_ISO || !fj_instant_is_narrow(reading.time)) return;
  reader->keys.cells[row].integer = fj_narrow_instant(reading.time).integer;
  reader->keys.seen |= reader->keys.types[row] = FJ_INSTANT;
  if (batch_can_load(&reader->values, row)) batch_learn(reader, value, &reading);
}

FJ_INLINE void batch_read_body(BatchReader *reader) {
  BatchBlock block = {0};
  for (uint32_t first = 0; first < reader->values.rows; first += BATCH_BLOCK) {
    const uint32_t count = FJ_MIN(BATCH_BLOCK, reader->values.rows - first);
    batch_gather(reader, &block, first, count);
    batch_convert(&block, count, reader->keys.cells + first);
    uint8_t *restrict types = reader->keys.types + first;
    uint32_t sound = 0;
    for (uint32_t i = 0; i < count; i++) {
      types[i] = block.sound[i] ? FJ_INSTANT : 0;
      sound += block.sound[i];
    }
    reader->vectorised += sound;
    for (uint32_t i = 0; sound < count && i < count; i++) {
      if (!block.sound[i]) batch_read_doubtful(reader, first + i);
    }
  }
}

FJ_VECTORISED(batch_read, batch_read_body, BatchReader)

uint32_t fj_iso8601_read_batch(const FjContext *context, const FjColumn *values, FjColumn *to) {
  assert(to->rows >= values->rows);
  BatchReader reader = {.values = *values,
                        .keys = fj_column_slice(to, to->rows - values->rows, values->rows)};
  batch_read(context, &reader);
  to->seen = reader.keys.seen;
  return reader.vectorised;
}
