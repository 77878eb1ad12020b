// What every image has from its board: a console and an exit status, both by semihosting.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Ends the run with status 1, naming the line.
#define CHECK(condition) ((condition) ? (void)0 : board_fail(__LINE__))

_Noreturn void board_fail(unsigned line);

// Adds to the digest that is printed when `main` returns, so that two builds can be compared beyond their checks.
void board_digest(const void *bytes, size_t size);

// The same numbers in every run.
uint32_t board_random(void);
