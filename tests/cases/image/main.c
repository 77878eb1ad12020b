#include "board.h"
#include "version.h"

static unsigned order;
static int values[] = {31, 4, 15, 9, 26, 5, 35, 8};
volatile unsigned ticks;

void note(int step) { order = order * 10 + step; }
__attribute__((used)) int called_by_assembly(int value) { return value + 1; }
__attribute__((used)) int named_by_script(void) { return 42; }
int __real_scale(int value);
__attribute__((used)) int __wrap_scale(int value) { return __real_scale(value) + 1000; }

/* Nothing calls it, and nothing else draws drivers/timer.o into the link. */
void recalibrate(void) { calibrate(); }

int main(void) {
  volatile unsigned *timer = (unsigned *)0xe000e010;
  timer[1] = 5000;
  timer[0] = 7;
  while (ticks < 3) {
  }
  timer[0] = 0;
  sort(values, 8);
  print("version", VERSION);
  print("order", order);
  print("checksum", checksum(values, sizeof values));
  print("sums", sum_narrow("irgym", 5) + sum_wide(values, 8));
  print("divider", divider(8000000, values[7] * 100));
  print("ram", runs_in_ram());
  print("wrapped", scale(values[0]));
  print("assembly", twice(5));
  print("script", scripted());
  return 0;
}
