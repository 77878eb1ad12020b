#pragma once

namespace llvm {
class Module;
}

namespace irgym {

// Whether mergefunc may take two functions for the same that are not.
bool hasFalseTwins(llvm::Module &module);

} // namespace irgym
