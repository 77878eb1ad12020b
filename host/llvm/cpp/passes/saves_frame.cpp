// Adds the registers that a function has promised to save to the `push` and the `pop`s that LLVM has given it.
//
// They go below the other saved registers, and all the rest of the frame moves down by a multiple of 8 bytes. So only
// the arguments on the stack change their distance from the stack pointer.
#include "passes/names.h"
#include "passes/registry.h"
#include "passes/saves.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetFrameLowering.h>
#include <llvm/MC/MCDwarf.h>

using namespace llvm;

namespace irgym {
namespace {

constexpr int Word = 4;
// What one `add sp` or `sub sp` can take.
constexpr int MostWords = 127;

// In words, and even.
int fullGrowth(const MachineFunction &code) { return int(alignTo(popcount(savedBy(code.getFunction())), 2)); }

void moveObjects(MachineFrameInfo &frame, int first, int end, int words) {
  for (int index = first; index < end; ++index)
    if (!frame.isDeadObjectIndex(index))
      frame.setObjectOffset(index, frame.getObjectOffset(index) + int64_t(words) * Word);
}

template <typename Self> struct OnSavingFunctions : MachineFunctionPass {
  static inline char ID;
  explicit OnSavingFunctions(const Plan &) : MachineFunctionPass(ID) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &code) override {
    if (savedBy(code.getFunction()) == 0)
      return false;
    Self::edit(code);
    return true;
  }
};

// Has LLVM push at least two registers at the very start, and address the arguments where they are going to be.
struct AskForFrame {
  static void edit(MachineFunction &code) {
    const Names names(code.getSubtarget());
    MachineFrameInfo &frame = code.getFrameInfo();
    frame.clearSavePoints();
    frame.clearRestorePoints();
    for (const StringRef name : {"R4", "LR"})
      BuildMI(code.front(), code.front().begin(), DebugLoc(), names.instructions.get(TargetOpcode::IMPLICIT_DEF))
          .addDef(names.named(name), RegState::Dead)
          .setMIFlag(MachineInstr::NoMerge);
    moveObjects(frame, frame.getObjectIndexBegin(), 0, fullGrowth(code));
  }
};

class Widening : Names {
public:
  static void edit(MachineFunction &code) {
    if (!Widening(code).widen())
      code.getFunction().getContext().emitError("the choice `saves` does not know the frame of " + code.getName());
  }

private:
  // A `push` or a `pop`, and the instruction beside it that moves the stack pointer on, if there is one.
  struct End {
    MachineInstr *list, *step;
    // The words between the saved registers and the stack pointer, after or before those two.
    int gap;
  };

  explicit Widening(MachineFunction &code) : Names(code.getSubtarget()), code(code), frame(code.getFrameInfo()) {}

  bool widen() {
    MachineBasicBlock &entry = code.front();
    for (MachineInstr &instruction : make_early_inc_range(entry))
      if (instruction.isImplicitDef() && instruction.getFlag(MachineInstr::NoMerge))
        instruction.eraseFromParent();
    if (code.getSubtarget().getFrameLowering()->hasFP(code) || !findEnds())
      return false;

    SmallVector<MCRegister> added;
    for (unsigned bit = 0; bit < 4; ++bit)
      if (savedBy(code.getFunction()) >> bit & 1)
        added.push_back(named("R" + utostr(bit)));
    // An odd number of words is made even by the frame's own padding, by one more register, or by more padding.
    int slack = int(added.size() % 2);
    if (slack && frame.getNumFixedObjects() == 0 && isPaddedAtTop() &&
        all_of(ends, [](const End &end) { return end.gap > 0; }))
      slack = -1;
    for (const StringRef name : {"R5", "R6", "R7"})
      if (slack == 1 && !isSaved(named(name)) && !code.getRegInfo().isReserved(named(name))) {
        added.push_back(named(name));
        slack = 0;
      }
    const int growth = int(added.size()) + slack;

    append_range(pushed, added);
    sort(pushed,
         [&](MCRegister a, MCRegister b) { return registers.getEncodingValue(a) < registers.getEncodingValue(b); });
    for (const MCRegister reg : added)
      entry.addLiveIn(reg);
    entry.sortUniqueLiveIns();
    if (code.needsFrameMoves())
      moveRules(growth);
    for (const End &end : ends)
      rewrite(end, end.gap + slack);
    moveObjects(frame, frame.getObjectIndexBegin(), 0, -growth);
    moveObjects(frame, 0, frame.getObjectIndexEnd(), -growth);
    frame.setStackSize(frame.getStackSize() + uint64_t(growth) * Word);
    return true;
  }

  bool isSaved(MCRegister reg) const {
    return any_of(frame.getCalleeSavedInfo(), [&](const CalleeSavedInfo &saved) { return saved.getReg() == reg; });
  }

  // Thumb-2's instructions name the stack pointer twice before the condition.
  unsigned firstListed(const MachineInstr &list) const { return of(list).starts_with("t2") ? 4 : 2; }

  // LLVM makes room for a few variables by pushing registers that it does not save. Those are not returned.
  SmallVector<MCRegister> savedIn(const MachineInstr &list, int &others) const {
    SmallVector<MCRegister> saved;
    for (const MachineOperand &operand : drop_begin(list.explicit_operands(), firstListed(list))) {
      const MCRegister reg = operand.getReg() == counter ? link : operand.getReg().asMCReg();
      if (isSaved(reg))
        saved.push_back(reg);
      else
        ++others;
    }
    return saved;
  }

  bool addEnd(MachineInstr &list, bool isPush) {
    End end{&list, isPush ? list.getNextNode() : list.getPrevNode(), 0};
    const SmallVector<MCRegister> saved = savedIn(list, end.gap);
    while (end.step && (end.step->isCFIInstruction() || end.step->isDebugInstr()))
      end.step = isPush ? end.step->getNextNode() : end.step->getPrevNode();
    if (end.step && is(*end.step, isPush ? "tSUBspi" : "tADDspi") &&
        end.step->getOperand(2).getImm() + end.gap < MostWords)
      end.gap += int(end.step->getOperand(2).getImm());
    else
      end.step = nullptr;
    if (isPush)
      pushed = saved;
    ends.push_back(end);
    return saved == pushed && is_contained(saved, link);
  }

  bool findEnds() {
    MachineInstr &push = *code.front().getFirstNonDebugInstr();
    if (!(is(push, "tPUSH") || is(push, "t2STMDB_UPD")) || !addEnd(push, /*isPush=*/true))
      return false;
    for (MachineBasicBlock &block : code)
      for (MachineInstr &last : block.terminators())
        if (last.isReturn() && (!(is(last, "tPOP_RET") || is(last, "t2LDMIA_RET")) || !addEnd(last, /*isPush=*/false)))
          return false;
    return true;
  }

  // Whether nothing lies in the word below the registers that are pushed first.
  bool isPaddedAtTop() const {
    const int64_t top = -int64_t(pushed.size()) * Word;
    auto liesThere = [&](int index) {
      return !frame.isDeadObjectIndex(index) && frame.getObjectOffset(index) < top &&
             frame.getObjectOffset(index) + frame.getObjectSize(index) > top - Word;
    };
    // The arguments that it passes lie at the bottom.
    return none_of(seq(0, frame.getObjectIndexEnd()), liesThere) &&
           int64_t(frame.getStackSize() - frame.getMaxCallFrameSize()) >= Word - top;
  }

  // Drops the debugger's rules for the `push`, and corrects those for the rest of the prologue.
  void moveRules(int growth) {
    bool isForPush = true;
    for (MachineInstr &instruction : make_early_inc_range(drop_begin(code.front()))) {
      isForPush &= instruction.isCFIInstruction() || instruction.isDebugInstr() || &instruction == ends.front().list;
      if (!instruction.isCFIInstruction())
        continue;
      const MCCFIInstruction rule = code.getFrameInstructions()[instruction.getOperand(0).getCFIIndex()];
      auto isPushed = [&](MCRegister reg) { return dwarfNumber(reg) == rule.getRegister(); };
      const bool isPlace = rule.getOperation() == MCCFIInstruction::OpOffset;
      if (isPlace && none_of(pushed, isPushed))
        addRule(instruction,
                MCCFIInstruction::createOffset(nullptr, rule.getRegister(), rule.getOffset() - int64_t(growth) * Word));
      else if (!isForPush && rule.getOperation() == MCCFIInstruction::OpDefCfaOffset)
        addRule(instruction, MCCFIInstruction::cfiDefCfaOffset(nullptr, rule.getOffset() + int64_t(growth) * Word));
      else if (!isForPush && !isPlace)
        continue;
      instruction.eraseFromParent();
    }
  }

  unsigned dwarfNumber(MCRegister reg) const { return registers.getDwarfRegNum(reg, /*isEH=*/true); }

  void addRule(MachineBasicBlock::iterator before, const MCCFIInstruction &rule) const {
    if (code.needsFrameMoves())
      BuildMI(code.front(), before, DebugLoc(), instructions.get(TargetOpcode::CFI_INSTRUCTION))
          .addCFIIndex(code.addFrameInst(rule))
          .setMIFlag(MachineInstr::FrameSetup);
  }

  void rewrite(const End &end, int gap) const {
    MachineInstr &list = *end.list;
    const bool isPush = !list.isReturn();
    for (unsigned end = list.getNumExplicitOperands(); end > firstListed(list); --end)
      list.removeOperand(end - 1);
    for (const MCRegister reg : pushed)
      list.addOperand(code, MachineOperand::CreateReg(!isPush && reg == link ? counter : reg, /*isDef=*/!isPush));
    if (end.step)
      end.step->eraseFromParent();
    const MachineBasicBlock::iterator place = isPush ? std::next(list.getIterator()) : list.getIterator();
    const auto words = int64_t(pushed.size());
    if (isPush) {
      addRule(place, MCCFIInstruction::cfiDefCfaOffset(nullptr, words * Word));
      for (const auto [index, reg] : enumerate(pushed))
        addRule(place, MCCFIInstruction::createOffset(nullptr, dwarfNumber(reg), (int64_t(index) - words) * Word));
    }
    if (gap == 0)
      return;
    always(BuildMI(*list.getParent(), place, list.getDebugLoc(), described(isPush ? "tSUBspi" : "tADDspi"), stack)
               .addReg(stack)
               .addImm(gap))
        .setMIFlags(list.getFlags());
    if (isPush)
      addRule(place, MCCFIInstruction::cfiDefCfaOffset(nullptr, (words + gap) * Word));
  }

  MachineFunction &code;
  MachineFrameInfo &frame;
  const MCRegister link = named("LR"), counter = named("PC"), stack = named("SP");
  // The `push` comes first.
  SmallVector<End> ends;
  SmallVector<MCRegister> pushed;
};

const Registration asking(BackEndPass{"saves", BackEndPass::Before, "prologepilog",
                                      construct<OnSavingFunctions<AskForFrame>>});
const Registration widening(BackEndPass{"saves", BackEndPass::After, "prologepilog",
                                        construct<OnSavingFunctions<Widening>>});

} // namespace
} // namespace irgym
