// Cortex-M0 sets the flags when it loads a small constant, so LLVM will not load one a second time. It keeps the first
// in a saved register, or on the stack. This pass loads it again where it is wanted, if the flags are free there.
#include "passes/registry.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

using namespace llvm;

namespace irgym {
namespace {

// Each takes in those before it.
enum Reach : uint8_t {
  // A load is as short as the copy that it replaces.
  Arguments,
  // So it is for a `phi`, unless the two would have shared a register.
  Phis,
  // The load is an instruction more, and frees a register.
  Blocks,
};

constexpr unsigned Neighbourhood = 100;

// The last place, at or before this one, where a load may set the flags.
std::optional<MachineBasicBlock::iterator> freePlace(MachineBasicBlock &block, MachineBasicBlock::iterator place,
                                                     Register flags) {
  const TargetRegisterInfo *registers = block.getParent()->getSubtarget().getRegisterInfo();
  while (block.computeRegisterLiveness(registers, flags, place, Neighbourhood) != MachineBasicBlock::LQR_Dead) {
    if (place == block.getFirstNonPHI())
      return std::nullopt;
    --place;
  }
  return place;
}

// Its operands are the result, the flags, the constant and the condition.
void reload(MachineInstr &load, Reach reach) {
  MachineFunction &function = *load.getMF();
  MachineRegisterInfo &values = function.getRegInfo();
  const Register constant = load.getOperand(0).getReg(), flags = load.getOperand(1).getReg();
  // Within a block, uses that are no copies share one load.
  DenseMap<const MachineBasicBlock *, SmallVector<MachineOperand *>> usesByBlock;
  auto loadAt = [&](MachineBasicBlock &block, MachineBasicBlock::iterator wanted, ArrayRef<MachineOperand *> uses) {
    const auto place = freePlace(block, wanted, flags);
    if (!place)
      return;
    const Register again = values.cloneVirtualRegister(constant);
    MachineInstr *twin = function.CloneMachineInstr(&load);
    twin->setDebugLoc(DebugLoc());
    twin->getOperand(0).setReg(again);
    block.insert(*place, twin);
    for (MachineOperand *use : uses)
      use->setReg(again);
  };
  SmallVector<MachineBasicBlock *> blocks;
  for (MachineOperand *use : to_vector(make_pointer_range(values.use_nodbg_operands(constant)))) {
    MachineInstr &user = *use->getParent();
    MachineBasicBlock *block = user.getParent();
    if (user.isCopy() && user.getOperand(0).getReg().isPhysical()) {
      loadAt(*block, user, use);
    } else if (user.isPHI()) {
      if (MachineBasicBlock *from = user.getOperand(use->getOperandNo() + 1).getMBB(); reach >= Phis)
        loadAt(*from, from->getFirstTerminator(), use);
    } else if (reach >= Blocks && block != load.getParent()) {
      if (!usesByBlock.contains(block))
        blocks.push_back(block);
      usesByBlock[block].push_back(use);
    }
  }
  for (MachineBasicBlock *block : blocks) {
    auto reads = [&](const MachineInstr &it) {
      return !it.isDebugInstr() && !it.isPHI() && it.readsVirtualRegister(constant);
    };
    loadAt(*block, find_if(*block, reads), usesByBlock[block]);
  }
  values.clearKillFlags(constant);
}

struct Immediates : MachineFunctionPass {
  static inline char ID;
  explicit Immediates(const Plan &plan) : MachineFunctionPass(ID), plan(plan) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  // LLVM's next pass drops the loads that are left with no use.
  bool runOnMachineFunction(MachineFunction &function) override {
    const SmallVector<StringRef> texts = plan.texts(&function.getFunction(), "immediates");
    if (texts.empty())
      return false;
    const Reach reach = texts.back() == "blocks" ? Blocks : texts.back() == "phis" ? Phis : Arguments;
    const TargetInstrInfo &target = *function.getSubtarget().getInstrInfo();
    SmallVector<MachineInstr *> loads;
    for (MachineBasicBlock &block : function)
      for (MachineInstr &instruction : block)
        if (target.getName(instruction.getOpcode()) == "tMOVi8" && instruction.getOperand(0).getReg().isVirtual() &&
            instruction.getOperand(1).isDead() && instruction.getOperand(2).isImm())
          loads.push_back(&instruction);
    for (MachineInstr *load : loads)
      reload(*load, reach);
    return !loads.empty();
  }

  const Plan &plan;
};

const Registration registration(BackEndPass{"immediates", BackEndPass::After, "peephole-opt", construct<Immediates>});

} // namespace
} // namespace irgym
