#include "logger.h"

static Sample samples[CAPACITY];
static unsigned first, length;
static struct {
  int low, high;
} limits[CHANNELS] = {{-400, 850}, {0, 1000}, {0, 3300}, {-2000, 2000}};

void log_clear(void) { first = length = 0; }
unsigned log_length(void) { return length; }
const Sample *log_at(unsigned index) { return &samples[(first + index) % CAPACITY]; }

void log_limit(unsigned channel, int low, int high) {
  limits[channel].low = low < high ? low : high;
  limits[channel].high = low < high ? high : low;
}

// A full log loses its oldest sample.
void log_add(unsigned channel, int value) {
  Sample *sample = &samples[(first + length) % CAPACITY];
  if (length < CAPACITY)
    length++;
  else
    first = (first + 1) % CAPACITY;
  sample->time = milliseconds;
  sample->value = (int16_t)(value < INT16_MIN ? INT16_MIN : value > INT16_MAX ? INT16_MAX : value);
  sample->channel = (uint8_t)channel;
  sample->alarms = (value < limits[channel].low) | (value > limits[channel].high) << 1;
}

static int32_t root(uint32_t square) {
  uint32_t result = 0;
  for (uint32_t bit = 1u << 15; bit; bit >>= 1)
    if ((result | bit) * (result | bit) <= square)
      result |= bit;
  return (int32_t)result;
}

bool log_summarise(unsigned channel, Summary *summary) {
  int16_t sorted[CAPACITY];
  int32_t count = 0, sum = 0;
  for (unsigned index = 0; index < length; index++) {
    const Sample *sample = log_at(index);
    if (sample->channel != channel)
      continue;
    int32_t at = count++;
    for (; at > 0 && sorted[at - 1] > sample->value; at--)
      sorted[at] = sorted[at - 1];
    sorted[at] = sample->value;
    sum += sample->value;
  }
  if (count == 0)
    return false;
  uint32_t variance = 0;
  for (int32_t at = 0; at < count; at++) {
    const uint32_t distance = sorted[at] - sum / count;
    variance += distance * distance / count;
  }
  *summary = (Summary){count, sorted[0], sorted[count - 1], sum / count, sorted[count / 2], root(variance)};
  return true;
}

static uint32_t crc32(uint32_t crc, uint32_t value, int bits) {
  for (crc ^= value; bits > 0; bits--)
    crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
}

uint32_t log_checksum(void) {
  uint32_t crc = UINT32_MAX;
  for (unsigned index = 0; index < length; index++)
    crc = crc32(crc32(crc, log_at(index)->channel, 8), (uint16_t)log_at(index)->value, 16);
  return ~crc;
}
