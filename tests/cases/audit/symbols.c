// Symbols whose name or address matters: twins, aliases, sections, and a name in assembly.
#include <stdio.h>

typedef void Callback(void);
static Callback *armed;
static volatile int ticks;

__attribute__((noinline)) void arm(Callback *callback) { armed = callback; }

void poll_link(void) {
  ticks = ticks * 2 + 1;
  arm(poll_link);
}

void poll_battery(void) {
  ticks = ticks * 2 + 1;
  arm(poll_battery);
}

// The assembler takes `other_name` from the static variable's own.
static volatile int named = 41;
extern volatile int other_name;
__asm__(".globl other_name\n.set other_name, named");

static int triple(int value) { return value * 3; }
int thrice(int value) __attribute__((alias("triple")));
__attribute__((weak)) int fallback(int value) { return value * 3; }
extern int missing(int) __attribute__((weak));

static int started;
__attribute__((constructor)) static void start(void) { started = ticks + 9; }
__attribute__((destructor)) static void stop(void) { printf("stopped %d\n", started); }

__attribute__((used, section("entries"))) static const int first = 3, second = 4;
extern const int __start_entries[], __stop_entries[];

int main(int count, char **words) {
  poll_link();
  const int is_link = armed == poll_link;
  poll_battery();
  const int is_battery = armed == poll_battery;
  named += count;
  int total = thrice(count) + fallback(count) + (missing ? missing(count) : 0) + (words != NULL);
  for (const int *entry = __start_entries; entry < __stop_entries; ++entry)
    total += *entry;
  printf("%d %d %d %d\n", is_link, is_battery, other_name, total);
  return !is_link || !is_battery;
}
