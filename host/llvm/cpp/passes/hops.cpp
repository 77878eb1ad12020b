// A branch takes two bytes only if its target is near. This pass sends a far one to a nearer branch that goes to the
// same place, and adds such a branch where several can share it.
#include "passes/names.h"
#include "passes/registry.h"
#include "passes/together.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/CodeGen/LivePhysRegs.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineJumpTableInfo.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace irgym {
namespace {

// A little under the true reach, since sizes are estimates.
constexpr int ConditionalReach = 246, JumpReach = 2000;
constexpr int Short = 2, Long = 4;

struct Branch {
  MachineInstr *instruction;
  // Equal for two branches if one is taken whenever the other has just been. It is 0 for a jump.
  int64_t condition;
  int offset = 0, bytes = Short;

  int reach() const { return condition ? ConditionalReach : JumpReach; }
  MachineOperand &target() const {
    return *find_if(instruction->operands(), [](const MachineOperand &operand) { return operand.isMBB(); });
  }
};

class Hops : Names {
public:
  Hops(MachineFunction &code, const Plan &plan)
      : Names(code.getSubtarget()), code(code), plan(plan), isThumb(code.getTarget().getTargetTriple().isThumb()) {}

  bool run() {
    measure();
    MapVector<MachineBasicBlock *, SmallVector<Branch *>> byTarget;
    for (Branch &branch : branches)
      byTarget[branch.target().getMBB()].push_back(&branch);
    for (auto &[target, all] : byTarget) {
      stable_sort(all, [&, to = target](const Branch *a, const Branch *b) {
        return std::abs(a->offset - starts[to]) < std::abs(b->offset - starts[to]);
      });
      shareJumps(*target, hopAlong(all));
    }
    // LLVM marks RISC-V's call by t0 as one that control does not pass, so a block that falls through may not end in
    // it.
    for (MachineBasicBlock &block : code)
      if (const auto last = block.getLastNonDebugInstr(); last != block.end() && is(*last, "PseudoCALLReg"))
        BuildMI(&block, DebugLoc(), instructions.get(TargetOpcode::IMPLICIT_DEF), last->getOperand(0).getReg());
    return hasChanged;
  }

private:
  // Only for a branch that has a short form.
  std::optional<int64_t> conditionOf(const MachineInstr &instruction) const {
    if (!instruction.isBranch() || instruction.isBundled())
      return std::nullopt;
    const StringRef opcode = of(instruction);
    if (opcode == "PseudoBR" || ((opcode == "tB" || opcode == "t2B") && !instructions.isPredicated(instruction)))
      return 0;
    if (opcode == "tBcc" || opcode == "t2Bcc")
      return 1 + instruction.getOperand(1).getImm();
    auto number = [&](unsigned index) { return registers.getEncodingValue(instruction.getOperand(index).getReg()); };
    if ((opcode == "BEQ" || opcode == "BNE") && number(0) / 8 == 1 && number(1) == 0)
      return 2 * number(0) + (opcode == "BEQ");
    return std::nullopt;
  }

  int bytesOf(const MachineInstr &instruction) const {
    const StringRef opcode = of(instruction);
    for (const MachineOperand &operand : instruction.explicit_operands()) {
      if (isThumb && operand.isJTI())
        return instruction.isBranch()
                   ? Long + int(code.getJumpTableInfo()->getJumpTables()[operand.getIndex()].MBBs.size())
                   : 0;
      const auto *callee =
          operand.isGlobal() && instruction.isCall() ? dyn_cast<Function>(operand.getGlobal()) : nullptr;
      if (callee && !isThumb && isJoined(*callee, plan) && isJoined(code.getFunction(), plan))
        return Long - 1;
    }
    return opcode == "t2LDRpci" ? Short : int(instructions.getInstSizeInBytes(instruction));
  }

  // Branches start short, and grow until each reaches its target.
  void measure() {
    DenseMap<const MachineBasicBlock *, int> fixedBytes;
    for (MachineBasicBlock &block : code)
      for (MachineInstr &instruction : block)
        if (const std::optional<int64_t> condition = conditionOf(instruction))
          branches.push_back({&instruction, *condition});
        else
          fixedBytes[&block] += bytesOf(instruction);
    for (bool hasGrown = true; std::exchange(hasGrown, false);) {
      int offset = 0;
      auto next = branches.begin();
      for (const MachineBasicBlock &block : code) {
        starts[&block] = offset;
        offset += fixedBytes[&block];
        for (; next != branches.end() && next->instruction->getParent() == &block; ++next)
          next->offset = std::exchange(offset, offset + next->bytes);
        if (endsRun(block))
          gaps.insert_or_assign(&*block.getLastNonDebugInstr(), offset);
      }
      for (Branch &branch : branches)
        if (branch.bytes == Short && std::abs(starts[branch.target().getMBB()] - branch.offset) > branch.reach() + 8)
          std::tie(branch.bytes, hasGrown) = std::pair(Long, true);
    }
  }

  // Whether control never falls out of the block, and no table of Thumb's is going to follow it.
  bool endsRun(const MachineBasicBlock &block) const {
    const auto last = block.getLastNonDebugInstr();
    return last != block.end() && last->isBarrier() && last->isTerminator() && !last->isIndirectBranch() &&
           !instructions.isPredicated(*last);
  }

  // They come nearest first, and each hops only to a nearer one or from a condition to a jump, so none goes in a
  // circle. Returns the conditional branches that stay long.
  SmallVector<Branch *> hopAlong(ArrayRef<Branch *> all) {
    SmallVector<Branch *> left;
    for (const auto [rank, branch] : enumerate(all)) {
      if (branch->bytes == Short)
        continue;
      const Branch *hop = nullptr;
      for (const auto [otherRank, other] : enumerate(all)) {
        const bool follows = other->condition == branch->condition ? otherRank < rank : other->condition == 0;
        if (follows && std::abs(other->offset - branch->offset) <= branch->reach() &&
            (!hop || (hop->condition && !other->condition)))
          hop = other;
      }
      if (hop) {
        retarget(*branch, startBlockAt(*hop->instruction));
        if (hop->condition)
          branch->instruction->clearKillInfo();
      } else if (branch->condition) {
        left.push_back(branch);
      }
    }
    return left;
  }

  void shareJumps(MachineBasicBlock &target, SmallVector<Branch *> left) {
    while (left.size() > 1) {
      auto reaches = [](int offset) {
        return [offset](const Branch *branch) { return std::abs(branch->offset - offset) <= ConditionalReach; };
      };
      std::pair<const MachineInstr *, int> best;
      int most = 0;
      for (const auto &[last, offset] : gaps) {
        const int cost = std::abs(starts[&target] - offset) <= JumpReach ? Short : Long;
        if (const int gain = int(count_if(left, reaches(offset))) * (Long - Short) - cost; gain > most)
          std::tie(most, best) = std::pair(gain, std::pair(last, offset));
      }
      if (most == 0)
        return;
      MachineBasicBlock *jump = code.CreateMachineBasicBlock();
      code.insert(std::next(code.getBlockNumbered(best.first->getParent()->getNumber())->getIterator()), jump);
      instructions.insertUnconditionalBranch(*jump, &target, DebugLoc());
      jump->addSuccessorWithoutProb(&target);
      for (const auto &live : target.liveins())
        jump->addLiveIn(live);
      for (const Branch *branch : make_filter_range(left, reaches(best.second)))
        retarget(*branch, *jump);
      erase_if(left, reaches(best.second));
    }
  }

  void retarget(const Branch &branch, MachineBasicBlock &hop) {
    branch.target().setMBB(&hop);
    listSuccessors(*branch.instruction->getParent());
    hasChanged = true;
  }

  MachineBasicBlock &startBlockAt(MachineInstr &branch) {
    MachineBasicBlock &block = *branch.getParent();
    if (&*block.getFirstNonDebugInstr() == &branch)
      return block;
    MachineBasicBlock &rest = *code.CreateMachineBasicBlock(block.getBasicBlock());
    code.insert(std::next(block.getIterator()), &rest);
    rest.splice(rest.end(), &block, branch.getIterator(), block.end());
    listSuccessors(rest);
    listSuccessors(block);
    LivePhysRegs live;
    computeAndAddLiveIns(live, rest);
    return rest;
  }

  // For a block whose branches all name their targets.
  void listSuccessors(MachineBasicBlock &block) const {
    while (!block.succ_empty())
      block.removeSuccessor(block.succ_begin());
    auto add = [&](MachineBasicBlock *next) {
      if (!block.isSuccessor(next))
        block.addSuccessorWithoutProb(next);
    };
    for (const MachineInstr &end : block.terminators())
      for (const MachineOperand &operand : end.operands())
        if (operand.isMBB())
          add(operand.getMBB());
    if (!endsRun(block) && block.getNextNode())
      add(block.getNextNode());
  }

  MachineFunction &code;
  const Plan &plan;
  bool isThumb, hasChanged = false;
  std::vector<Branch> branches;
  DenseMap<const MachineBasicBlock *, int> starts;
  // Where a block may be added: after each of these instructions, with the offset there.
  MapVector<const MachineInstr *, int> gaps;
};

struct Hop : MachineFunctionPass {
  static inline char ID;
  explicit Hop(const Plan &plan) : MachineFunctionPass(ID), plan(plan) {}

  bool runOnMachineFunction(MachineFunction &code) override {
    const TargetSubtargetInfo &target = code.getSubtarget();
    const Triple &triple = target.getTargetTriple();
    // Low-overhead loops must keep their shape, and a jump table shares its block with no other branch.
    const bool suits = triple.isThumb() ? triple.isArmMClass() && !target.checkFeatures("+lob")
                                        : triple.isRISCV() && target.checkFeatures("+zca");
    auto mixes = [](const MachineBasicBlock &block) {
      return !hasNItemsOrLess(block.terminators(), 1) && block.back().isIndirectBranch();
    };
    // Rules for unwinding go by address, so a function that is unwound must have the same ones where a branch hops to.
    return suits && plan.has(&code.getFunction(), "hops", "near") && none_of(code, mixes) &&
           !code.getFunction().needsUnwindTableEntry() && Hops(code, plan).run();
  }

  const Plan &plan;
};

const Registration registration(BackEndPass{"hops", BackEndPass::After, "stack-frame-layout", construct<Hop>,
                                            verifyAfter});

} // namespace
} // namespace irgym
