// Function passes that act only on a construct that many functions lack.
#include "pipeline/triggers.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace {

template <unsigned... opcodes> bool hasOpcode(const Function &function) {
  return any_of(instructions(function), [](const Instruction &it) { return ((it.getOpcode() == opcodes) || ...); });
}

// Every cycle has an edge that does not lead further down the list of blocks.
bool mayLoop(const Function &function) {
  BitVector passed(function.getMaxBlockNumber());
  return any_of(function, [&](const BasicBlock &block) {
    passed.set(block.getNumber());
    return any_of(successors(&block), [&](const BasicBlock *next) { return passed[next->getNumber()]; });
  });
}

bool hasSlots(const Function &function) { return any_of(function.getEntryBlock(), IsaPred<AllocaInst>); }

bool hasAtomics(const Function &function) {
  return any_of(instructions(function), std::mem_fn(&Instruction::isAtomic));
}

bool hasSwitch(const Function &function) {
  return any_of(function, [](const BasicBlock &block) { return isa<SwitchInst>(block.back()); });
}

// A chain of comparisons ends in a block that starts with a phi of the last one.
bool joinsComparisons(const Function &function) {
  return any_of(function, [](const BasicBlock &block) {
    return isa<PHINode>(block.front()) && any_of(block.front().operand_values(), IsaPred<ICmpInst>);
  });
}

// To x86 a constant is costly only if it needs more than 32 bits, or is cast to an address.
bool hasCostlyConstants(const Function &function) {
  if (!function.getParent()->getTargetTriple().isX86())
    return true;
  return any_of(instructions(function), [](const Instruction &instruction) {
    return any_of(instruction.operand_values(), [&](const Value *operand) {
      if (const auto *integer = dyn_cast<ConstantInt>(operand))
        return instruction.isCast() || integer->getBitWidth() > 64 || !integer->getValue().isSignedIntN(32);
      const auto *expression = dyn_cast<ConstantExpr>(operand);
      return expression && expression->isCast();
    });
  });
}

// Whether it is one loop adaptor. What that adds to put loops in form does nothing without them either.
bool isLoopAdaptor(StringRef pipeline) {
  const bool isOpened = pipeline.consume_front("function(loop(") || pipeline.consume_front("function(loop-mssa(");
  return isOpened && pipeline.consume_back("))") && pipeline.find_first_of("()") == StringRef::npos;
}

} // namespace

irgym::Trigger irgym::bodyTriggerOf(StringRef pipeline) {
  if (isLoopAdaptor(pipeline))
    return mayLoop;
  return StringSwitch<Trigger>(pipeline)
      .Cases({"function(loop-simplify)", "function(lcssa)", "function(loop-unroll)", "function(loop-vectorize)",
              "function(irce)", "function(loop-fusion)", "function(loop-load-elim)", "function(loop-versioning)"},
             mayLoop)
      .Cases({"function(mem2reg)", "function(sroa)"}, hasSlots)
      .Case("function(consthoist)", hasCostlyConstants)
      .Case("function(div-rem-pairs)", hasOpcode<Instruction::SDiv, Instruction::UDiv>)
      .Case("function(float2int)", hasOpcode<Instruction::FPToSI, Instruction::FPToUI, Instruction::FCmp>)
      .Case("function(lower-atomic)", hasAtomics)
      .Case("function(lower-switch)", hasSwitch)
      .Case("function(mergeicmps)", joinsComparisons)
      .Default(nullptr);
}
