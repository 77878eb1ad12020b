// x86 loads a small constant with a push and a pop. That saves two bytes of code, and without a frame pointer adds
// six of unwind information. This makes it a move, as LLVM itself does in a function that uses the red zone.
#include "passes/registry.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

using namespace llvm;

namespace irgym {
namespace {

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
        if (const StringRef name = instructions.getName(opcode); name.starts_with("MOV32") || name.starts_with("MOV64"))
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

const Registration registration(BackEndPass{"constants", BackEndPass::Before, "postrapseudos",
                                            construct<MoveConstants>});

} // namespace
} // namespace irgym
