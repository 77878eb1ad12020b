#pragma once

#include "board.h"

#define LWIP_RAND() board_random()
#define LWIP_PLATFORM_DIAG(message)
#define LWIP_PLATFORM_ASSERT(message) board_fail(__LINE__)
