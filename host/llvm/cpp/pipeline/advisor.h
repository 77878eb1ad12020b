// Lets Rust decide what LLVM's inliner inlines.
#pragma once

#include <llvm/IR/PassManager.h>

namespace irgym {

// Whether `irgym_consult` has named anyone to ask.
bool isConsulting();

// Makes the inliners that use these analyses ask. That cannot be undone.
void registerAdvisor(llvm::ModuleAnalysisManager &analyses);

// For the moment before an inliner runs. One that stands outside a whole pipeline would make an advisor of its own.
void provideAdvisor(llvm::Module &module, llvm::ModuleAnalysisManager &analyses);

} // namespace irgym
