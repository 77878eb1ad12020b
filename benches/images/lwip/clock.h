#pragma once

void clock_start(void);

// Fails unless interrupts fired, and their handler did its sums in RAM.
void clock_check(void);
