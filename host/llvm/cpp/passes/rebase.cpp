// A field far into a structure needs a long offset at every access. Where many accesses lie close together, this pass
// points a second base at them. It runs after codegenprepare, which would fold the offsets back.
#include "passes/registry.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>

using namespace llvm;

namespace irgym {
namespace {

struct Access {
  Use *address;
  int64_t offset;
  int64_t bytes;
};

// Whether an access at this offset from its base has the target's short encoding.
bool isShort(const Triple &triple, int64_t offset, int64_t bytes) {
  if (triple.isX86())
    return isInt<8>(offset);
  return offset >= 0 && offset % bytes == 0 && offset < 32 * bytes && (!triple.isRISCV() || bytes >= 4);
}

// Gives a new base to the largest group of accesses that one base can serve, and takes them off the list.
bool rebaseOneGroup(Value *base, std::vector<Access> &accesses, size_t fewest, DominatorTree &dominators) {
  const Module &module = *dominators.getRoot()->getModule();
  const Triple &triple = module.getTargetTriple();
  auto served = [&](int64_t origin) {
    return [&, origin](const Access &access) { return isShort(triple, access.offset - origin, access.bytes); };
  };
  int64_t origin = 0;
  size_t most = 0;
  DenseSet<int64_t> tried;
  for (const Access &access : accesses)
    if (int64_t candidate = access.offset + (triple.isX86() ? 128 : 0); tried.insert(candidate).second)
      if (size_t count = count_if(accesses, served(candidate)); count > most)
        std::tie(most, origin) = std::pair(count, candidate);
  if (most < fewest)
    return false;

  auto rest = std::partition(accesses.begin(), accesses.end(), served(origin));
  Instruction *first = cast<Instruction>(accesses.front().address->getUser());
  for (const Access &access : make_range(accesses.begin(), rest))
    first = dominators.findNearestCommonDominator(first, cast<Instruction>(access.address->getUser()));
  if (first->isEHPad() || !dominators.dominates(base, first))
    return false;
  auto offsetBy = [&](Value *pointer, int64_t offset, Instruction *before) {
    Constant *index = ConstantInt::getSigned(module.getDataLayout().getIndexType(base->getType()), offset);
    return IRBuilder<>(before).CreatePtrAdd(pointer, index);
  };
  Value *moved = offsetBy(base, origin, first);
  for (const Access &access : make_range(accesses.begin(), rest)) {
    auto *old = dyn_cast<GetElementPtrInst>(access.address->get());
    access.address->set(offsetBy(moved, access.offset - origin, cast<Instruction>(access.address->getUser())));
    if (old && old->use_empty() && old->getPointerOperand() == base)
      old->eraseFromParent();
  }
  accesses.erase(accesses.begin(), rest);
  return true;
}

struct Rebase : FunctionPass {
  static inline char ID;
  explicit Rebase(const Plan &plan) : FunctionPass(ID), plan(plan) {}
  void getAnalysisUsage(AnalysisUsage &usage) const override { usage.setPreservesCFG(); }

  bool runOnFunction(Function &function) override {
    auto fewest = plan.number(function, "rebase");
    const Triple &triple = function.getParent()->getTargetTriple();
    if (!fewest || !(triple.isX86() || triple.isThumb() || triple.isRISCV()))
      return false;
    const DataLayout &layout = function.getDataLayout();
    DominatorTree dominators(function);
    MapVector<Value *, std::vector<Access>> byBase;
    for (Instruction &instruction : instructions(function)) {
      if (!isa<LoadInst, StoreInst>(instruction) || !dominators.isReachableFromEntry(instruction.getParent()))
        continue;
      Use &address = instruction.getOperandUse(isa<StoreInst>(instruction));
      TypeSize size = layout.getTypeStoreSize(getLoadStoreType(&instruction));
      APInt offset(layout.getIndexTypeSizeInBits(address->getType()), 0);
      Value *base = address->stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true);
      if (isa<Constant, AllocaInst>(base) || base->getType() != address->getType() || size.isScalable() ||
          size.isZero() || !offset.isSignedIntN(31))
        continue;
      Access access{&address, offset.getSExtValue(), int64_t(size.getFixedValue())};
      if (!isShort(triple, access.offset, access.bytes))
        byBase[base].push_back(access);
    }
    bool changed = false;
    for (auto &[base, accesses] : byBase)
      while (rebaseOneGroup(base, accesses, std::max(*fewest, 2u), dominators))
        changed = true;
    return changed;
  }

  const Plan &plan;
};

const Registration registration(BackEndPass{"rebase", BackEndPass::After, "codegenprepare", construct<Rebase>});

} // namespace
} // namespace irgym
