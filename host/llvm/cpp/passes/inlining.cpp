// Settles calls for LLVM's inliner, by attributes on them.
#include "passes/registry.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace irgym {
namespace {

// Whether the source left it to the compiler to inline this call or not.
bool isOpenDecision(const CallBase &call, const Function &callee) {
  return !callee.isDeclaration() && !callee.isInterposable() && &callee != call.getFunction() &&
         !call.hasFnAttr(Attribute::NoInline) && !call.hasFnAttr(Attribute::AlwaysInline) &&
         !call.getFunction()->hasOptNone() && !call.isMustTailCall();
}

// A forced inline skips LLVM's legality checks, and would grow the stack in a loop that calls `alloca`.
bool canForce(const CallBase &call, const Function &callee) {
  const Function &caller = *call.getFunction();
  auto sameAttribute = [&](StringRef name) { return caller.getFnAttribute(name) == callee.getFnAttribute(name); };
  auto forbidsMoreBuiltins = [&](Attribute attribute) {
    return attribute.isStringAttribute() && attribute.getKindAsString().starts_with("no-builtin") &&
           !caller.hasFnAttribute(attribute.getKindAsString());
  };
  return sameAttribute("target-features") && sameAttribute("target-cpu") &&
         none_of(callee.getAttributes().getFnAttrs(), forbidsMoreBuiltins) &&
         AttributeFuncs::areInlineCompatible(caller, callee) &&
         caller.nullPointerIsDefined() == callee.nullPointerIsDefined() &&
         none_of(instructions(callee), [](const Instruction &instruction) {
           auto *slot = dyn_cast<AllocaInst>(&instruction);
           return slot && !slot->isStaticAlloca();
         });
}

void decideInlining(Module &module, const Plan &plan) {
  for (Function &caller : module)
    for (Instruction &instruction : instructions(caller)) {
      auto *call = dyn_cast<CallBase>(&instruction);
      const Function *callee = call ? call->getCalledFunction() : nullptr;
      if (!callee || !isOpenDecision(*call, *callee))
        continue;
      const bool inlineHere = plan.has(&caller, "inline-call", callee->getName());
      if (plan.has(&caller, "keep-call", callee->getName()) || (!inlineHere && plan.has(callee, "inline", "never")))
        call->addFnAttr(Attribute::NoInline);
      else if ((inlineHere || plan.has(callee, "inline", "always")) && canForce(*call, *callee))
        call->addFnAttr(Attribute::AlwaysInline);
    }
}

const Registration registration(IrEdit{"inline inline-call keep-call", IrEdit::BeforeOptimising, decideInlining});

} // namespace
} // namespace irgym
