// LLVM orders blocks for speed. This pass anneals the order for size: few jumps, and those short enough to take the
// short encoding. It rewrites branches through the same target hooks as LLVM's own block placement.
#include "passes/registry.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/Function.h>
#include <llvm/Target/TargetMachine.h>

#include <random>

using namespace llvm;

namespace irgym {
namespace {

constexpr int None = -1;

// A branch takes `near` bytes if it goes no further than `reach`, and otherwise `far`.
struct Encoding {
  int reach, near, far;
  int bytes(int distance) const { return std::abs(distance) <= reach ? near : far; }
};

struct Block {
  MachineBasicBlock *code;
  int bytes = 0;
  // Where a conditional branch goes, and where control goes otherwise.
  int taken = None, otherwise = None;
  Encoding conditional{};
  // The target cannot rewrite this block's branches, so the block that it falls into has to follow it.
  bool glued = false;
  // Thumb folds a comparison with zero into a short forward branch.
  bool testsZero = false;
  // Thumb's compact jump tables reach only forward.
  std::vector<int> table{};
};

// x86 cannot say how long an instruction is before it is encoded, so this guesses.
int guessX86Bytes(const MachineInstr &instruction, const TargetSubtargetInfo &target) {
  StringRef name = target.getInstrInfo()->getName(instruction.getOpcode());
  if (instruction.isCall())
    return instruction.getOperand(0).isReg() ? 3 : 5;
  if (instruction.isReturn())
    return 1;
  bool prefix = false;
  int bytes = 2 + name.starts_with("MOVZX") + name.starts_with("MOVSX") + name.starts_with("CMOV") +
              name.starts_with("SET") + name.starts_with("IMUL") + (name.contains("16") && !name.starts_with("MOVZX"));
  for (const MachineOperand &operand : instruction.explicit_operands())
    if (operand.isReg() && operand.getReg()) {
      StringRef reg = target.getRegisterInfo()->getName(operand.getReg());
      prefix |= target.getRegisterInfo()->getEncodingValue(operand.getReg()) >= 8 || reg.starts_with("XMM");
      bytes += reg == "RSP" && instruction.mayLoadOrStore();
    } else if (operand.isImm()) {
      bytes += !isInt<8>(operand.getImm()) ? 4 : operand.getImm() != 0 && operand.getImm() != 1;
    } else if (!operand.isReg()) {
      bytes += 4;
    }
  if (name.starts_with("PUSH") || name.starts_with("POP"))
    return bytes - 1 + prefix;
  if (name == "MOV32ri")
    return 5 + prefix;
  return bytes + (prefix || name.contains("64")) + (name == "MOV32mi" || name == "MOV64mi32" ? 3 : 0);
}

class Layout {
public:
  explicit Layout(MachineFunction &function)
      : function(function), triple(function.getTarget().getTargetTriple()),
        instructions(*function.getSubtarget().getInstrInfo()) {
    jump = triple.isX86() ? Encoding{124, 2, 5} : Encoding{2040, 2, 4};
    DenseMap<const MachineBasicBlock *, int> index;
    for (MachineBasicBlock &code : function) {
      order.push_back(index[&code] = blocks.size());
      blocks.push_back({&code});
    }
    for (Block &block : blocks)
      describe(block, index);
    start.resize(blocks.size());
    end.resize(blocks.size());
  }

  void anneal(unsigned seed) {
    std::minstd_rand engine(seed + 1);
    auto random = [&](int bound) { return int((engine() >> 4) % bound); };
    const int count = order.size();
    // Each step prices the whole function, so a very large one gets fewer steps for each block.
    const int steps = std::min(count * (seed == 0 ? 12 : 80), (seed == 0 ? 1'500'000 : 12'000'000) / count);
    std::vector<int> best = order, place(count);
    int cost = price(), least = cost;
    auto locate = [&] {
      for (int at = 0; at < count; ++at)
        place[order[at]] = at;
    };
    auto fallsOn = [&](int at) {
      return at + 1 < count &&
             (blocks[order[at]].taken == order[at + 1] || blocks[order[at]].otherwise == order[at + 1]);
    };
    locate();
    for (int step = 0; step < steps; ++step) {
      int from = random(count);
      const Block &block = blocks[from];
      int to = block.taken != None && random(2) ? block.taken : block.otherwise;
      if (!block.table.empty())
        to = block.table[random(block.table.size())];
      if (to == None || to == from)
        continue;
      // Brings one end of the branch, with the run of blocks that fall through with it, to the other end.
      bool moveTarget = random(2), wholeRun = random(2);
      int first = place[moveTarget ? to : from], last = first, gap = moveTarget ? place[from] + 1 : place[to];
      while ((wholeRun || moveTarget) && fallsOn(last) && (wholeRun || random(8)))
        ++last;
      while ((wholeRun || !moveTarget) && first > 0 && fallsOn(first - 1) && (wholeRun || random(8)))
        --first;
      for (int direction = random(2) ? 1 : -1; wholeRun && gap > 0 && gap < count && fallsOn(gap - 1);)
        gap += direction;
      if (first == 0 || gap == 0 || (gap >= first && gap <= last + 1))
        continue;
      auto [low, middle, high] = gap < first ? std::tuple(gap, first, last + 1) : std::tuple(first, last + 1, gap);
      std::rotate(&order[low], &order[middle], order.data() + high);
      int tried = price(), allowance = seed != 0 && random(steps) > step + steps / 4 && random(4) == 0 ? 3 : 0;
      if (tried > cost + allowance) {
        std::rotate(&order[low], &order[low + high - middle], order.data() + high);
        continue;
      }
      cost = tried;
      locate();
      if (cost < least) {
        least = cost;
        best = order;
      }
    }
    order = best;
  }

  void apply() {
    for (int at : order)
      function.splice(function.end(), blocks[at].code);
    for (size_t at = 0; at < blocks.size(); ++at)
      if (!blocks[at].glued && blocks[at].otherwise != None)
        blocks[at].code->updateTerminator(at + 1 < blocks.size() ? blocks[at + 1].code : nullptr);
  }

private:
  void describe(Block &block, const DenseMap<const MachineBasicBlock *, int> &index) {
    MachineBasicBlock &code = *block.code, *taken = nullptr, *otherwise = nullptr, *next = code.getNextNode();
    SmallVector<MachineOperand, 4> condition;
    bool opaque = instructions.analyzeBranch(code, taken, otherwise, condition);
    for (const MachineInstr &instruction : code)
      if (!instruction.isMetaInstruction() && (opaque || !instruction.isBranch())) {
        block.bytes += triple.isX86() ? guessX86Bytes(instruction, function.getSubtarget())
                                      : instructions.getInstSizeInBytes(instruction);
        StringRef name = instructions.getName(instruction.getOpcode());
        block.testsZero = name == "tCMPi8" && instruction.getOperand(1).getImm() == 0;
      }
    if (opaque) {
      block.glued = code.canFallThrough();
      if (block.glued)
        block.otherwise = index.lookup(next);
      else if (triple.isThumb())
        for (const MachineBasicBlock *successor : code.successors())
          block.table.push_back(index.lookup(successor));
      return;
    }
    if (condition.empty())
      otherwise = std::exchange(taken, nullptr);
    if (!otherwise && next && code.isSuccessor(next) && !next->isEHPad())
      otherwise = next;
    block.taken = taken ? index.lookup(taken) : None;
    block.otherwise = otherwise ? index.lookup(otherwise) : None;
    block.conditional = triple.isX86() ? Encoding{124, 2, 6} : Encoding{250, 2, 4};
    if (triple.isRISCV() && taken && instructions.getInstSizeInBytes(*code.getFirstTerminator()) > 2)
      block.conditional = {4080, 4, 8};
    // Arm's condition codes 0 and 1 are "equal" and "not equal".
    block.testsZero &= taken && condition[0].isImm() && condition[0].getImm() < 2;
  }

  int price() {
    const int count = order.size();
    for (int at = 0, offset = 0; at < count; ++at) {
      const Block &block = blocks[order[at]];
      int next = at + 1 < count ? order[at + 1] : None;
      if (block.glued && next != block.otherwise)
        return INT_MAX / 2;
      bool jumps = block.otherwise != None && block.otherwise != next && (block.taken == None || block.taken != next);
      start[order[at]] = offset;
      end[order[at]] = offset += block.bytes + (block.taken != None ? 3 : 0) + (jumps ? 3 : 0);
    }
    int bytes = 0;
    for (int at = 0; at < count; ++at) {
      const Block &block = blocks[order[at]];
      int next = at + 1 < count ? order[at + 1] : None, here = end[order[at]];
      int taken = block.taken, otherwise = block.otherwise;
      if (taken != None && taken == next && otherwise != None)
        std::swap(taken, otherwise);
      if (taken != None) {
        int distance = start[taken] - here;
        bytes += block.testsZero && distance >= 0 && distance < 124 ? 0 : block.conditional.bytes(distance);
      }
      if (otherwise != None && otherwise != next)
        bytes += jump.bytes(start[otherwise] - here);
      int furthest = 0;
      for (int target : block.table) {
        bytes += start[target] < here ? 4 : 0;
        furthest = std::max(furthest, start[target] - here);
      }
      bytes += furthest > 490 ? block.table.size() : 0;
    }
    return bytes;
  }

  MachineFunction &function;
  const Triple &triple;
  const TargetInstrInfo &instructions;
  Encoding jump;
  std::vector<Block> blocks;
  std::vector<int> order, start, end;
};

struct Reorder : MachineFunctionPass {
  static inline char ID;
  explicit Reorder(const Plan &plan) : MachineFunctionPass(ID), plan(plan) {}

  bool runOnMachineFunction(MachineFunction &function) override {
    const Triple &triple = function.getTarget().getTargetTriple();
    auto seed = plan.number(function.getFunction(), "layout");
    if (!seed || function.size() < 3 || !triple.isOSBinFormatELF() || function.hasEHFunclets() ||
        function.hasBBSections() || !(triple.isX86() || triple.isThumb() || triple.isRISCV()))
      return false;
    Layout layout(function);
    layout.anneal(*seed);
    layout.apply();
    return true;
  }

  const Plan &plan;
};

const Registration registration(BackEndPass{"layout", BackEndPass::After, "block-placement", construct<Reorder>});

} // namespace
} // namespace irgym
