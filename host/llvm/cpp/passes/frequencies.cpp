// The register allocator would add ten spills outside a loop to save one inside. This makes all blocks count alike,
// or with a seed nearly so.
#include "passes/registry.h"

#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>
#include <llvm/CodeGen/MachineBranchProbabilityInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>

#include <random>

using namespace llvm;

namespace irgym {
namespace {

struct Flatten : MachineFunctionPass {
  static inline char ID;
  explicit Flatten(const Plan &plan) : MachineFunctionPass(ID), plan(plan) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.addRequired<MachineBlockFrequencyInfoWrapperPass>();
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &function) override {
    auto seed = plan.number(function.getFunction(), "frequencies");
    if (!seed)
      return false;
    auto &frequencies = getAnalysis<MachineBlockFrequencyInfoWrapperPass>().getMBFI();
    // LLVM sets a block's frequency only as a share of a predecessor's, so each gets one for a moment.
    auto share = [&](MachineBasicBlock &from, MachineBasicBlock &to, unsigned sixteenths) {
      from.addSuccessor(&to, BranchProbability(sixteenths, 16));
      frequencies.onEdgeSplit(from, to, MachineBranchProbabilityInfo());
      from.removeSuccessor(&to);
    };
    std::minstd_rand random(*seed * 7919 + 1);
    MachineBasicBlock *source = function.CreateMachineBasicBlock();
    share(function.front(), *source, 16);
    for (MachineBasicBlock &block : function)
      share(*source, block, *seed == 0 ? 16 : 16 - (random() >> 8) % (*seed % 2 ? 8 : 15));
    function.deleteMachineBasicBlock(source);
    return false;
  }

  const Plan &plan;
};

const Registration registration(BackEndPass{"frequencies", BackEndPass::Before, "greedy", construct<Flatten>});

} // namespace
} // namespace irgym
