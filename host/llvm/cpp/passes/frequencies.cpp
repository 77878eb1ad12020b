// Two places where LLVM's code generator counts something other than bytes, even at -Oz.
#include "pipeline/plan.h"

#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>
#include <llvm/CodeGen/MachineBranchProbabilityInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

#include <random>

using namespace llvm;

namespace irgym {
namespace {

// The register allocator would add ten spills outside a loop to save one inside. This makes all blocks count alike,
// or with a seed nearly so.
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

// x86 loads a small constant with a push and a pop. That saves two bytes of code, and without a frame pointer adds
// six of unwind information. This makes it a move, as LLVM itself does in a function that uses the red zone.
struct MoveConstants : MachineFunctionPass {
  static inline char ID;
  explicit MoveConstants(const Plan &plan) : MachineFunctionPass(ID), plan(plan) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &function) override {
    if (!plan.has(&function.getFunction(), "constants", "move"))
      return false;
    const TargetInstrInfo &instructions = *function.getSubtarget().getInstrInfo();
    if (replacements.empty()) {
      StringMap<unsigned> opcodes;
      for (unsigned opcode = 0; opcode < instructions.getNumOpcodes(); ++opcode)
        if (StringRef name = instructions.getName(opcode); name.starts_with("MOV32") || name.starts_with("MOV64"))
          opcodes[name] = opcode;
      if (!opcodes.contains("MOV32ImmSExti8") || !opcodes.contains("MOV32ri64"))
        return false;
      replacements[opcodes["MOV32ImmSExti8"]] = {opcodes["MOV32ri"], opcodes["MOV32ri"]};
      replacements[opcodes["MOV64ImmSExti8"]] = {opcodes["MOV32ri64"], opcodes["MOV64ri32"]};
    }
    for (MachineBasicBlock &block : function)
      for (MachineInstr &instruction : block)
        if (auto found = replacements.find(instruction.getOpcode()); found != replacements.end()) {
          auto [positive, negative] = found->second;
          instruction.setDesc(instructions.get(instruction.getOperand(1).getImm() < 0 ? negative : positive));
        }
    return true;
  }

  const Plan &plan;
  DenseMap<unsigned, std::pair<unsigned, unsigned>> replacements;
};

} // namespace

Pass *createFrequencyPass(const Plan &plan) { return new Flatten(plan); }
Pass *createConstantPass(const Plan &plan) { return new MoveConstants(plan); }

} // namespace irgym
