#pragma once

#include <llvm/CodeGen/MachineFunctionPass.h>

namespace irgym {

// A machine pass that only looks.
struct Onlooker : llvm::MachineFunctionPass {
  explicit Onlooker(char &id) : MachineFunctionPass(id) {}

  void getAnalysisUsage(llvm::AnalysisUsage &usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }
};

} // namespace irgym
