// What in a module makes a pass unsafe, or lowering. A guarded action runs only if its hazard is absent.
#include "bindings.h"
#include "facts/hidden_uses.h"
#include "pipeline/twins.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/EHPersonalities.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

using namespace llvm;
using namespace irgym;

namespace {

using Hazard = bool (*)(Module &);

template <bool (*test)(const Instruction &)> bool inAnyInstruction(Module &module) {
  return any_of(module, [](const Function &function) { return any_of(instructions(function), test); });
}

template <bool (*test)(Function &)> bool inAnyFunction(Module &module) {
  return any_of(module, [](Function &function) { return !function.isDeclaration() && test(function); });
}

bool always(Module &) { return true; }

bool isAtomic(const Instruction &instruction) { return instruction.isAtomic(); }

bool catchesExceptions(Function &function) {
  return function.hasPersonalityFn() && any_of(function, [&](const BasicBlock &block) {
           const auto *invoke = dyn_cast<InvokeInst>(block.getTerminator());
           // Windows' structured exceptions come even out of a `nounwind` call.
           return invoke && !(invoke->doesNotThrow() && canSimplifyInvokeNoUnwind(&function));
         });
}

bool isUnsplit(Function &function) { return function.isPresplitCoroutine(); }

// coro-early tells each `llvm.coro.id` which function it is in.
bool isUnprepared(Function &function) {
  return isUnsplit(function) && any_of(instructions(function), [](const Instruction &instruction) {
           const auto *call = dyn_cast<IntrinsicInst>(&instruction);
           return call && call->getIntrinsicID() == Intrinsic::coro_id &&
                  isa<ConstantPointerNull>(call->getArgOperand(2));
         });
}

// So it is once two split coroutines are inlined into one function, until coro-cleanup. coro-early then aborts.
bool beginsTwoCoroutines(Module &module) {
  const Function *begin = Intrinsic::getDeclarationIfExists(&module, Intrinsic::coro_begin);
  SmallPtrSet<const Function *, 8> callers;
  return begin && any_of(begin->users(), [&](const User *call) {
           return !callers.insert(cast<Instruction>(call)->getFunction()).second;
         });
}

bool hasRequiredTailCall(Function &function) {
  return any_of(function, [](const BasicBlock &block) { return block.getTerminatingMustTailCall(); });
}

// The pass turns `a && b` into a plain `and`, which is poison if `b` is, whatever `a` says.
bool hasGuardedPoison(Function &function) {
  return any_of(function, [](const BasicBlock &block) {
    const auto *branch = dyn_cast<BranchInst>(block.getTerminator());
    const BasicBlock *before = block.getSinglePredecessor();
    if (!branch || !branch->isConditional() || !before)
      return false;
    auto isSpeculable = [](const Instruction &instruction) { return isSafeToSpeculativelyExecute(&instruction); };
    auto isShared = [&](const BasicBlock *next) { return is_contained(successors(before), next); };
    // LLVM cannot be asked about the block's own values: it would rule poison out because the block branches on them.
    auto bringsPoison = [&](const Value *operand) {
      const auto *source = dyn_cast<Instruction>(operand);
      if (source && source->getParent() == &block)
        return canCreatePoison(cast<Operator>(source));
      return !isa<BasicBlock>(operand) && !isGuaranteedNotToBePoison(operand);
    };
    return any_of(successors(&block), isShared) && all_of(drop_end(block), isSpeculable) &&
           any_of(block, [&](const Instruction &instruction) { return any_of(instruction.operands(), bringsPoison); });
  });
}

// `longjmp` would return into the frame of an outlined function that has ended.
bool callsSetjmp(Module &module) {
  return any_of(module, [](const Function &function) {
    return !function.use_empty() &&
           (function.hasFnAttribute(Attribute::ReturnsTwice) || function.getIntrinsicID() == Intrinsic::eh_sjlj_setjmp);
  });
}

bool cannotBeOutlinedFrom(Module &module) { return callsSetjmp(module) || inAnyFunction<isUnsplit>(module); }

// Such a function need not be defined anywhere else.
bool awaitsInlining(Function &function) {
  return function.hasAvailableExternallyLinkage() && function.hasFnAttribute(Attribute::AlwaysInline) &&
         !function.use_empty();
}

bool needsLocalNames(Module &module) {
  const HiddenUses uses = HiddenUses::ofAll(module);
  SmallVector<GlobalValue *> marked;
  collectUsedGlobalVariables(module, marked, /*CompilerUsed=*/false);
  collectUsedGlobalVariables(module, marked, /*CompilerUsed=*/true);
  const SmallPtrSet<GlobalValue *, 8> keepsName(from_range, marked);
  return any_of(module.global_objects(), [&](GlobalObject &object) {
    return object.hasLocalLinkage() && object.hasName() && !keepsName.contains(&object) &&
           (uses.isNamedInAssembly(object) || uses.isRuntimeRoutine(object));
  });
}

bool isPastLastLane(const Instruction &instruction) {
  if (!isa<ExtractElementInst, InsertElementInst>(instruction))
    return false;
  const auto *type = dyn_cast<FixedVectorType>(instruction.getOperand(0)->getType());
  const Value *index = instruction.getOperand(instruction.getNumOperands() - 1);
  // The pass itself works out an index that comes from another vector.
  if (isa<ExtractElementInst>(index))
    return true;
  const auto *lane = dyn_cast<ConstantInt>(index);
  return type && lane && lane->getValue().uge(type->getNumElements());
}

// The pass moves a constant out of a sum, though the sum is cut short or wraps before it is widened.
bool mayWrap(const Value *value, bool isWidened, unsigned depth) {
  const auto *step = dyn_cast<Instruction>(value);
  if (!step)
    return false;
  if (depth > 8)
    return true;
  auto inOperands = [&](bool widened) {
    return any_of(step->operands(), [&](const Value *operand) { return mayWrap(operand, widened, depth + 1); });
  };
  switch (step->getOpcode()) {
  case Instruction::Trunc:
    return isa<BinaryOperator, CastInst>(step->getOperand(0));
  case Instruction::SExt:
  case Instruction::ZExt:
    return inOperands(true);
  case Instruction::Add:
    return (isWidened && !step->hasNoSignedWrap()) || inOperands(isWidened);
  case Instruction::Sub:
  case Instruction::Or:
  case Instruction::Xor:
    return inOperands(isWidened);
  default:
    return false;
  }
}

bool hasWrappingIndex(const Instruction &instruction) {
  const auto *address = dyn_cast<GetElementPtrInst>(&instruction);
  return address && any_of(address->indices(), [&](const Value *index) {
           const unsigned width = address->getDataLayout().getIndexTypeSizeInBits(address->getType());
           return mayWrap(index, index->getType()->getScalarSizeInBits() < width, 0);
         });
}

// Loops are swapped and fused only in the form that loop-rotate gives them, with the test at the end.
size_t exitingLatches(const Loop *loop) {
  SmallVector<BasicBlock *> latches;
  loop->getLoopLatches(latches);
  return count_if(latches, [&](const BasicBlock *latch) { return loop->isLoopExiting(latch); });
}

template <bool (*test)(const LoopInfo &)> bool inLoops(Function &function) {
  return function.size() > 2 && test(LoopInfo(DominatorTree(function)));
}

bool hasRotatedNest(const LoopInfo &loops) {
  return any_of(loops.getLoopsInPreorder(), [](const Loop *loop) {
    // loop-simplify, which runs first, may make a nest of a loop with two latches.
    const size_t latches = exitingLatches(loop);
    return latches > 1 || (latches == 1 && loop->getSubLoops().size() == 1 && exitingLatches(*loop->begin()) > 0);
  });
}

bool hasRotatedSiblings(const LoopInfo &loops) {
  auto hasTwo = [](const auto &siblings) { return count_if(siblings, exitingLatches) > 1; };
  return hasTwo(loops) || any_of(loops.getLoopsInPreorder(), [&](const Loop *loop) { return hasTwo(*loop); });
}

Hazard hazardOf(StringRef pipeline) {
  return StringSwitch<Hazard>(pipeline)
      .Cases({"attributor", "insert-gcov-profiling", "sancov-module"}, always)
      .Case("function(lower-atomic)", inAnyInstruction<isAtomic>)
      .Case("function(lower-invoke)", inAnyFunction<catchesExceptions>)
      .Case("coro-early", beginsTwoCoroutines)
      .Case("cgscc(coro-split)", inAnyFunction<isUnprepared>)
      // reg2mem's variables would go into the coroutine's frame, and be used after that is freed.
      .Cases({"coro-cleanup", "function(reg2mem)"}, inAnyFunction<isUnsplit>)
      .Case("function(mergereturn)", inAnyFunction<hasRequiredTailCall>)
      .Case("function(flatten-cfg)", inAnyFunction<hasGuardedPoison>)
      .Cases({"hotcoldsplit", "partial-inliner"}, cannotBeOutlinedFrom)
      .Case("elim-avail-extern", inAnyFunction<awaitsInlining>)
      .Cases({"strip", "strip-nondebug"}, needsLocalNames)
      .Case("mergefunc", hasFalseTwins)
      .Case("function(scalarizer)", inAnyInstruction<isPastLastLane>)
      .Case("function(separate-const-offset-from-gep)", inAnyInstruction<hasWrappingIndex>)
      .Case("function(loop(loop-interchange))", inAnyFunction<inLoops<hasRotatedNest>>)
      .Case("function(loop-fusion)", inAnyFunction<inLoops<hasRotatedSiblings>>)
      .Default(nullptr);
}

} // namespace

extern "C" {

bool irgym_knows_hazard(Slice pipeline) { return hazardOf(pipeline.text()); }

bool irgym_has_hazard(LLVMModuleRef module, Slice pipeline) {
  const Hazard hazard = hazardOf(pipeline.text());
  return !hazard || hazard(*unwrap(module));
}

void irgym_outstanding_passes(LLVMModuleRef ref, Sink texts) {
  Module &module = *unwrap(ref);
  auto calls = [&](StringRef prefix) {
    return any_of(module, [&](const Function &it) { return !it.use_empty() && it.getName().starts_with(prefix); });
  };
  if (calls("llvm.matrix."))
    texts("function(lower-matrix-intrinsics<minimal>)");
  if (beginsTwoCoroutines(module))
    texts("cgscc(coro-split),coro-cleanup");
  if (calls("llvm.coro."))
    texts("coro-early,cgscc(coro-split),coro-cleanup");
  // It is last, since it could put two coroutines into one function.
  if (inAnyFunction<awaitsInlining>(module))
    texts("always-inline");
}
}
