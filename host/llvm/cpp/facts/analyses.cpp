// The columns of `wit/deps/analysis.wit` that come of LLVM's analyses.
#include "pipeline/optimiser.h"

#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace {

constexpr uint32_t none = UINT32_MAX;

template <typename T> void put(const RawSink &sink, T cell) { sink.send(&cell, 1); }

template <typename Visit> void eachBody(TargetMachine *machine, LLVMModuleRef module, Visit visit) {
  Optimiser owner(machine, nullptr);
  FunctionAnalysisManager &analyses = owner.kept.functions;
  for (Function &function : *unwrap(module))
    if (!function.isDeclaration()) {
      visit(function, analyses);
      analyses.clear();
    }
}

} // namespace

extern "C" {

void irgym_flow(TargetMachine *machine, LLVMModuleRef module, const FlowSinks *sinks) {
  uint32_t blockCount = 0, loopCount = 0;
  eachBody(machine, module, [&](Function &function, FunctionAnalysisManager &analyses) {
    DenseMap<const void *, uint32_t> rows{{nullptr, none}};
    for (const BasicBlock &block : function)
      rows[&block] = blockCount++;
    const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
    for (const Loop *loop : loops.getLoopsInPreorder()) {
      rows[loop] = loopCount++;
      put(sinks->headers, rows.at(loop->getHeader()));
      put(sinks->parents, rows.at(loop->getParentLoop()));
    }
    const DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
    const PostDominatorTree &postDominators = analyses.getResult<PostDominatorTreeAnalysis>(function);
    const BlockFrequencyInfo &frequencies = analyses.getResult<BlockFrequencyAnalysis>(function);
    auto above = [&](const DomTreeNode *node) {
      return node && node->getIDom() ? rows.at(node->getIDom()->getBlock()) : none;
    };
    for (const BasicBlock &block : function) {
      put(sinks->dominators, above(dominators.getNode(&block)));
      put(sinks->post_dominators, above(postDominators.getNode(&block)));
      put(sinks->loops, rows.at(loops.getLoopFor(&block)));
      put<uint32_t>(sinks->loop_depths, loops.getLoopDepth(&block));
      put(sinks->frequencies,
          double(frequencies.getBlockFreq(&block).getFrequency()) / double(frequencies.getEntryFreq().getFrequency()));
    }
  });
}

void irgym_trips(TargetMachine *machine, LLVMModuleRef module, const TripSinks *sinks) {
  eachBody(machine, module, [&](Function &function, FunctionAnalysisManager &analyses) {
    for (const Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
      ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
      auto known = [](uint32_t count) { return count ? count : none; };
      put(sinks->exact, known(evolution.getSmallConstantTripCount(loop)));
      put(sinks->most, known(evolution.getSmallConstantMaxTripCount(loop)));
    }
  });
}

void irgym_costs(TargetMachine *machine, LLVMModuleRef module, const CostSinks *sinks) {
  eachBody(machine, module, [&](Function &function, FunctionAnalysisManager &analyses) {
    const TargetTransformInfo &target = analyses.getResult<TargetIRAnalysis>(function);
    for (const Instruction &instruction : instructions(function)) {
      auto cost = [&](TargetTransformInfo::TargetCostKind kind) -> uint32_t {
        const InstructionCost cost = target.getInstructionCost(&instruction, kind);
        return cost.isValid() && cost.getValue() >= 0 && cost.getValue() < none ? cost.getValue() : none;
      };
      put(sinks->throughputs, cost(TargetTransformInfo::TCK_RecipThroughput));
      put(sinks->latencies, cost(TargetTransformInfo::TCK_Latency));
      put(sinks->sizes, cost(TargetTransformInfo::TCK_CodeSize));
    }
  });
}
}
