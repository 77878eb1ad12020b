#include "board.h"

__attribute__((constructor)) static void first(void) { note(1); }
