// The attributes by which clang's front end tells the optimiser its level.
#include "bindings.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace {

// Only the front end of an optimising compile writes these.
bool showsOptimising(const Instruction &instruction) {
  return instruction.isLifetimeStartOrEnd() || instruction.hasMetadata(LLVMContext::MD_tbaa);
}

// `-O0` forbids inlining every function that does not demand it. At another level, that is its author's wish.
bool isFromO0(const Module &module) {
  return all_of(module, [](const Function &f) {
    const bool isFixed = f.hasFnAttribute(Attribute::NoInline) || f.hasFnAttribute(Attribute::AlwaysInline);
    return f.isDeclaration() || (isFixed && !f.hasMinSize() && none_of(instructions(f), showsOptimising));
  });
}

bool clearOnCalls(Function &f) {
  bool changed = false;
  for (Instruction &instruction : instructions(f))
    if (auto *call = dyn_cast<CallBase>(&instruction)) {
      const AttributeList before = call->getAttributes();
      call->removeFnAttr(Attribute::MinSize);
      call->removeFnAttr(Attribute::OptimizeForSize);
      changed |= call->getAttributes() != before;
    }
  return changed;
}

} // namespace

bool irgym_set_level(LLVMModuleRef module, bool forSize) {
  bool changed = false, fromO0 = isFromO0(*unwrap(module));
  for (Function &f : *unwrap(module)) {
    const AttributeList before = f.getAttributes();
    if (fromO0) {
      f.removeFnAttr(Attribute::OptimizeNone);
      if (!f.hasFnAttribute(Attribute::Naked))
        f.removeFnAttr(Attribute::NoInline);
    }
    if (!forSize) {
      f.removeFnAttr(Attribute::MinSize);
      // Clang optimises a cold function for size at every level.
      if (!f.hasFnAttribute(Attribute::Cold))
        f.removeFnAttr(Attribute::OptimizeForSize);
      changed |= clearOnCalls(f);
    } else if (!f.isDeclaration() && !f.hasOptNone() && !f.hasFnAttribute(Attribute::OptimizeForDebugging)) {
      f.addFnAttr(Attribute::MinSize);
      f.addFnAttr(Attribute::OptimizeForSize);
    }
    changed |= f.getAttributes() != before;
  }
  return changed;
}
