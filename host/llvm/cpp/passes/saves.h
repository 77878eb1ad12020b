// A convention for Cortex-M functions that only their own module calls: they save r0 to r3 too, but for the result.
//
// One `push` takes any of those registers at no cost in bytes. Callers then have twice as many low registers across a
// call, and need not load the same arguments again. saves.cpp chooses the functions and tells their callers, and
// saves_frame.cpp has them keep the promise.
#pragma once

#include <llvm/IR/Function.h>

namespace irgym {

// Its value is a number, with a bit for each of the four registers that the function saves.
constexpr llvm::StringLiteral SavesAttribute = "irgym-saves";

inline unsigned savedBy(const llvm::Function &function) {
  return function.getFnAttributeAsParsedInteger(SavesAttribute);
}

} // namespace irgym
