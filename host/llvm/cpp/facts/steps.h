// A function's machine code as an outliner sees it, so that the search can tell what it would share with others.
//
// The first word is the bytes of a call to outlined code, and the second the bytes that such code takes beside its
// instructions and its return. Each other word is an instruction: from the top, 24 bits that are equal for those that
// do the same, a bit for one that has to end a sequence, and 7 bits for its bytes. No sequence passes a 0.
#pragma once

#include "facts/footprints.h"
#include "pipeline/plan.h"

namespace irgym {

// It must come just before the outliners. By the time that it runs, `llvmOutlines` says whether LLVM's would.
llvm::Pass *createStepRecorder(Footprints &footprints, const Plan &plan, const bool &llvmOutlines);

} // namespace irgym
