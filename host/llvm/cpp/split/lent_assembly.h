// A function's inline assembly may use the macros and constants of the module's. A piece that has any borrows those
// definitions, which make no code, so that it can be lowered alone.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace irgym {

// Empty if there is nothing to lend.
std::string assemblyToLend(llvm::StringRef assembly);

std::string withoutLentAssembly(llvm::StringRef assembly);

} // namespace irgym
