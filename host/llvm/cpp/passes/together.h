#pragma once

#include "pipeline/plan.h"

namespace irgym {

// Whether the choice `together` moves the function to the section that it shares with others.
bool isJoined(const llvm::Function &function, const Plan &plan);

} // namespace irgym
