// Checks on tuned machine code. What they find fails the compile, and not the process.
#pragma once

#include <string>

namespace llvm {
class Pass;
}

namespace irgym {

// Each writes the first fault that it finds to `complaint`. The second must follow the outliner.
llvm::Pass *createVerifierPass(std::string &complaint);
llvm::Pass *createRiscvTailCallAuditPass(std::string &complaint);

} // namespace irgym
