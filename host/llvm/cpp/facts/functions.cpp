// The functions that a search can make choices for, and their calls.
#include "bindings.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

using namespace llvm;

extern "C" void irgym_functions(LLVMModuleRef module, Sink names, Sink numbers) {
  MapVector<const Function *, uint32_t> indices;
  for (const Function &function : *unwrap(module))
    if (!function.isDeclaration() && function.hasName())
      indices.try_emplace(&function, indices.size());
  for (const auto &[function, index] : indices) {
    std::vector<uint32_t> row{function->getInstructionCount(), function->hasLocalLinkage(), 0};
    for (const Instruction &instruction : instructions(*function))
      if (const auto *call = dyn_cast<CallBase>(&instruction); call && indices.contains(call->getCalledFunction()))
        row.push_back(indices.lookup(call->getCalledFunction()));
    row[2] = row.size() - 3;
    names(function->getName());
    numbers(row);
  }
}
