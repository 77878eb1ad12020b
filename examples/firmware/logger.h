#include <stdbool.h>
#include <stdint.h>

enum { CHANNELS = 4, CAPACITY = 64 };

typedef struct {
  uint32_t time;
  int16_t value;
  uint8_t channel, alarms;
} Sample;

typedef struct {
  int32_t count, least, most, mean, median, deviation;
} Summary;

void uart_start(uint32_t baud);
void uart_put(char letter);
char uart_get(void);

// Knows %c, %s, %d, %u and %x, with a width that may start with 0.
void print(const char *format, ...);

void log_clear(void);
void log_limit(unsigned channel, int low, int high);
void log_add(unsigned channel, int value);
unsigned log_length(void);
const Sample *log_at(unsigned index);
bool log_summarise(unsigned channel, Summary *summary);
uint32_t log_checksum(void);

extern volatile uint32_t milliseconds;
int main(void);
