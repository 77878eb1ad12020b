#include "board.h"

extern unsigned data_start[], data_end[], data_load[], bss_start[], bss_end[], stack_top[];
extern void (*init_start[])(void), (*init_end[])(void);
int main(void);

void reset(void) {
  for (volatile unsigned *to = data_start, *from = data_load; to < data_end;)
    *to++ = *from++;
  for (volatile unsigned *to = bss_start; to < bss_end;)
    *to++ = 0;
  for (void (**next)(void) = init_start; next < init_end; next++)
    (*next)();
  leave(main());
}

void unexpected(void) { leave(1); }
void on_tick(void) __attribute__((weak, alias("unexpected")));

__attribute__((section(".vectors"), used)) void *const vectors[16] = {stack_top, reset, unexpected, unexpected,
                                                                      [15] = on_tick};
