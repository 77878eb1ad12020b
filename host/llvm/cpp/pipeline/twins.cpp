// LLVM's comparison of functions overlooks what they promise about aliasing and addresses. It also takes two functions
// that each use their own address for the same.
#include "pipeline/twins.h"
#include "facts/hidden_uses.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/StructuralHash.h>
#include <llvm/Transforms/Utils/FunctionComparator.h>

#include <map>

using namespace llvm;

namespace irgym {
namespace {

struct Body {
  explicit Body(const Function *function) : function(function) {
    // Blocks are compared in the order of their branches, whatever their layout.
    for (const BasicBlock *block : depth_first(function))
      append_range(code, make_pointer_range(*block));
  }

  const Function *function;
  std::vector<const Instruction *> code;
};

bool promiseAlike(const Instruction &left, const Instruction &right) {
  const auto kinds = {LLVMContext::MD_tbaa, LLVMContext::MD_tbaa_struct, LLVMContext::MD_alias_scope,
                      LLVMContext::MD_noalias};
  return (!isa<GetElementPtrInst>(left) || left.hasSameSubclassOptionalData(&right)) &&
         all_of(kinds, [&](unsigned kind) { return left.getMetadata(kind) == right.getMetadata(kind); });
}

class Twins {
public:
  explicit Twins(const Module &module) {
    for (const Function &function : module)
      if (!function.isDeclarationForLinker())
        alike[hashes[&function] = StructuralHash(function)].push_back(&function);
  }

  bool areAnyFalse() {
    for (const auto &[hash, functions] : alike) {
      if (functions.size() < 2)
        continue;
      const std::vector<Body> bodies(functions.begin(), functions.end());
      for (const Body &left : bodies)
        for (const Body &right : make_range(bodies.data(), &left))
          if (areFalse(left, right))
            return true;
    }
    return false;
  }

private:
  bool areFalse(const Body &left, const Body &right) {
    if (left.code.size() != right.code.size())
      return false;
    bool differs =
        left.function->getMetadata(LLVMContext::MD_kcfi_type) != right.function->getMetadata(LLVMContext::MD_kcfi_type);
    // Two functions become equal once the functions that they use are merged.
    bool dependsOnOthers = false;
    for (const auto [ours, theirs] : zip(left.code, right.code)) {
      if (ours->getOpcode() != theirs->getOpcode())
        return false;
      differs |= !promiseAlike(*ours, *theirs);
      for (const auto &[our, their] : zip(ours->operands(), theirs->operands())) {
        if (our == left.function && their == right.function) {
          const auto *call = dyn_cast<CallBase>(ours);
          differs |= !call || !call->isCallee(&our);
        } else if (our != their && isa<GlobalValue>(our) && isa<GlobalValue>(their)) {
          if (!mayBeMerged(our, their))
            return false;
          dependsOnOthers = true;
        }
      }
    }
    return (differs || isNamed(*left.function) || isNamed(*right.function)) &&
           (dependsOnOthers || FunctionComparator(left.function, right.function, &numbers).compare() == 0);
  }

  bool mayBeMerged(const Value *left, const Value *right) const {
    return hashes.contains(left) && hashes.contains(right) && hashes.at(left) == hashes.at(right);
  }

  // The twin that goes takes its name with it.
  bool isNamed(const Function &function) {
    if (!function.isDiscardableIfUnused())
      return false;
    if (!uses)
      uses.emplace(HiddenUses::ofAll(*function.getParent()));
    return uses->isNamedInAssembly(function) || uses->isRuntimeRoutine(function);
  }

  DenseMap<const Value *, stable_hash> hashes;
  std::map<stable_hash, std::vector<const Function *>> alike;
  GlobalNumberState numbers;
  std::optional<HiddenUses> uses;
};

} // namespace

bool hasFalseTwins(Module &module) { return Twins(module).areAnyFalse(); }

} // namespace irgym
