// Block layout and spill placement follow branch weights, which say nothing about size. Seed 0 makes all equal.
#include "passes/registry.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <random>

using namespace llvm;

namespace irgym {
namespace {

void setWeights(Function &function, unsigned seed) {
  std::minstd_rand random(seed * 7919 + 1);
  for (BasicBlock &block : function) {
    Instruction *end = block.getTerminator();
    if (!isa<BranchInst, SwitchInst>(end) || end->getNumSuccessors() < 2)
      continue;
    SmallVector<uint32_t> weights;
    for (unsigned successor = 0; successor < end->getNumSuccessors(); ++successor)
      weights.push_back(seed == 0 ? 16 : 16 + (random() >> 8) % (8u << seed % 4));
    end->setMetadata(LLVMContext::MD_prof, MDBuilder(function.getContext()).createBranchWeights(weights));
  }
}

void replaceWeights(Module &module, const Plan &plan) {
  for (Function &function : module)
    if (const auto seed = plan.number(function, "weights"))
      setWeights(function, *seed);
}

const Registration registration(IrEdit{"weights", IrEdit::BeforeLowering, replaceWeights});

} // namespace
} // namespace irgym
