#pragma once

#include "bindings.h"

namespace llvm {
class Target;
}

namespace irgym {

// Null, with the reason in `error`, if LLVM has none for the triple.
const llvm::Target *findTarget(const llvm::Triple &triple, Sink error);

} // namespace irgym
