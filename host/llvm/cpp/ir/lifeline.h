#pragma once

#include <llvm/ADT/StringRef.h>

namespace irgym {

// Records the running pass for the report of a crash or a hang. An empty name means that none runs.
void enterPass(llvm::StringRef name);

} // namespace irgym
