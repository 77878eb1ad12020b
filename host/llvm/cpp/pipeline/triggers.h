// Cheap tests that show that a pass has nothing to do.
#pragma once

#include <llvm/IR/Function.h>

namespace irgym {

using Trigger = bool (*)(const llvm::Function &);

// For a text `function(PASS)`, a test that fails only for a body that the pass would leave alone. Null if it has none.
Trigger bodyTriggerOf(llvm::StringRef pipeline);

} // namespace irgym
