#include "board.h"

void calibrate(void) { ticks = 0; }
void on_tick(void) { ticks++; }
