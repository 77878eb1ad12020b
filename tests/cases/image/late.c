#include "board.h"

__attribute__((constructor)) static void third(void) { note(3); }
