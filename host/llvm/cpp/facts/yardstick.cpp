// The plainest native pass over a module. `make bench` measures the sandbox against it.
#include "bindings.h"

#include <llvm/IR/Instruction.h>

extern "C" void irgym_walk(LLVMModuleRef module, uint32_t *tally) {
  for (const llvm::Function &function : *llvm::unwrap(module))
    for (const llvm::BasicBlock &block : function)
      for (const llvm::Instruction &instruction : block)
        ++tally[instruction.getOpcode()];
}
