// Each Thumb function ends in a pool of its literals, on a word. Where functions share a section, this pass moves their
// literals to the pool of one that follows, so that they share the equal ones and the padding.
#include "facts/footprints.h"
#include "passes/names.h"
#include "passes/registry.h"
#include "passes/together.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/CodeGen/MachineConstantPool.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace irgym {
namespace {

constexpr int LiteralBytes = 4, HalfWord = 2;
// The labels of literals are numbers, and LLVM's own are far below this.
constexpr int FirstLabel = 1 << 24;

// No distance that this pass reckons with is less than the true one. If it were, the assembler would refuse the load.
int mostPadding(Align alignment) { return std::max(0, int(alignment.value()) - HalfWord); }

struct Literal {
  MachineInstr *entry;
  // Null if it cannot move.
  const Constant *value;
  SmallVector<MachineOperand *> loads;
  // How far past the end of the function's code all of those reach.
  int reach = INT_MAX;
};

// A function, and the pool at its end.
struct Pooled {
  explicit Pooled(MachineFunction &code) : code(&code) {
    const Names names(code.getSubtarget());
    auto isEntry = [&](const MachineInstr &instruction) { return names.is(instruction, "CONSTPOOL_ENTRY"); };
    auto isWord = [&](const MachineInstr &it) { return isEntry(it) && it.getOperand(2).getImm() == LiteralBytes; };
    if (code.size() > 1 && !code.back().empty() && code.back().pred_empty() && all_of(code.back(), isWord))
      pool = &code.back();
    if (pool)
      for (MachineInstr &entry : *pool) {
        const MachineConstantPoolEntry &constant =
            code.getConstantPool()->getConstants()[entry.getOperand(1).getIndex()];
        literals[entry.getOperand(0).getImm()] = {
            &entry, constant.isMachineConstantPoolEntry() ? nullptr : constant.Val.ConstVal, {}};
      }
    for (MachineBasicBlock &block : reverse(code)) {
      if (&block == pool)
        continue;
      for (MachineInstr &instruction : reverse(block.instrs())) {
        codeBytes += int(names.instructions.getInstSizeInBytes(instruction));
        if (!isEntry(instruction) && !instruction.isDebugInstr())
          noteLoad(instruction, names.of(instruction));
      }
      codeBytes += mostPadding(block.getAlignment());
      needsWord |= block.getAlignment() > HalfWord;
    }
  }

  void noteLoad(MachineInstr &load, StringRef opcode) {
    const int range = opcode == "t2LDRpci" ? 4092 : opcode == "tLDRpci" || opcode == "VLDRS" ? 1020 : 0;
    for (MachineOperand &operand : load.operands()) {
      needsWord |= operand.isJTI() || load.isInlineAsm();
      auto *const found = operand.isCPI() ? literals.find(operand.getIndex()) : literals.end();
      if (found == literals.end())
        continue;
      Literal &literal = found->second;
      literal.loads.push_back(&operand);
      literal.reach = std::min(literal.reach, range - codeBytes);
      if (range == 0 || operand.getOffset() != 0 || operand.getTargetFlags() != 0)
        literal.value = nullptr;
    }
  }

  MachineFunction *code;
  MachineBasicBlock *pool = nullptr;
  // By their labels.
  MapVector<int64_t, Literal> literals;
  int codeBytes = 0;
  // Whether more than the pool counts on its starting on a word.
  bool needsWord = false;
};

// Takes the functions of a section from the last to the first.
class Sharing {
public:
  void add(Pooled function) {
    int room = INT_MAX;
    if (host && function.pool)
      room = lend(function);
    if (function.pool && function.literals.empty()) {
      function.pool->eraseFromParent();
      if (!function.needsWord && function.code->getAlignment() == LiteralBytes)
        function.code->setAlignment(Align(HalfWord));
    } else if (function.pool) {
      distance = mostPadding(function.pool->getAlignment());
      host = std::make_unique<Pooled>(function);
      hostRoom = room;
    }
    const Align alignment =
        std::max(function.code->getAlignment(), function.code->getFunction().getAlign().valueOrOne());
    distance += function.codeBytes + mostPadding(alignment);
  }

  void interrupt() { host.reset(); }

private:
  int placeInHost(const Constant *value) const {
    return int(find_if(host->literals, [&](const auto &it) { return it.second.value == value; }) -
               host->literals.begin());
  }

  // Moves all of the literals if it can, and otherwise those that the host has. Returns by how much the pool that is
  // left may grow, with those still in reach.
  int lend(Pooled &guest) {
    const int known = int(host->literals.size());
    int added = 0, room = INT_MAX;
    bool movesAll = true;
    for (const Literal &literal : make_second_range(guest.literals)) {
      int place = placeInHost(literal.value);
      if (place == known)
        place += added++;
      movesAll &= literal.value && distance + LiteralBytes * place <= literal.reach;
    }
    movesAll &= added * LiteralBytes <= hostRoom;
    const int between =
        movesAll ? 0 : mostPadding(guest.pool->getAlignment()) + int(guest.literals.size()) * LiteralBytes;
    guest.literals.remove_if([&](const std::pair<int64_t, Literal> &entry) {
      const Literal &literal = entry.second;
      const int place = placeInHost(literal.value), spare = literal.reach - between - distance - LiteralBytes * place;
      if (!movesAll && (!literal.value || place >= known || spare < 0))
        return false;
      room = std::min(room, spare);
      move(literal, place);
      return true;
    });
    return room;
  }

  void move(const Literal &literal, int place) {
    MachineFunction &to = *host->code, &from = *literal.entry->getMF();
    if (place == int(host->literals.size())) {
      const unsigned index = to.getConstantPool()->getConstantPoolIndex(literal.value, Align(LiteralBytes));
      MachineInstr *entry = BuildMI(host->pool, DebugLoc(), literal.entry->getDesc())
                                .addImm(FirstLabel + place)
                                .addConstantPoolIndex(index)
                                .addImm(LiteralBytes);
      host->literals[FirstLabel + place] = {entry, literal.value, {}};
      hostRoom -= LiteralBytes;
      noteBytesElsewhere(to.getFunction(), -LiteralBytes);
    }
    // This is how Arm's assembly printer spells a literal's label.
    const std::string label = (to.getDataLayout().getPrivateGlobalPrefix() + "CPI" + Twine(to.getFunctionNumber()) +
                               "_" + Twine((host->literals.begin() + place)->first))
                                  .str();
    for (MachineOperand *load : literal.loads)
      load->ChangeToES(from.createExternalSymbolName(label));
    literal.entry->eraseFromParent();
    noteBytesElsewhere(from.getFunction(), LiteralBytes);
  }

  std::unique_ptr<Pooled> host;
  // From the start of the function that came last to the host's first literal, and by how much the host's pool may
  // grow.
  int distance = 0, hostRoom = 0;
};

struct ShareLiterals : ModulePass {
  static inline char ID;
  explicit ShareLiterals(const Plan &plan) : ModulePass(ID), plan(plan) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.addRequired<MachineModuleInfoWrapperPass>();
    usage.setPreservesAll();
  }

  bool runOnModule(Module &module) override {
    const MachineModuleInfo &machine = getAnalysis<MachineModuleInfoWrapperPass>().getMMI();
    Sharing sharing;
    for (const Function &function : reverse(module)) {
      MachineFunction *code = machine.getMachineFunction(function);
      if (!code)
        continue;
      if (isJoined(function, plan) && plan.has(&function, "literals", "shared"))
        sharing.add(Pooled(*code));
      else if (function.hasSection() || !code->getTarget().getFunctionSections())
        sharing.interrupt();
    }
    return true;
  }

  const Plan &plan;
};

const Registration registration(BackEndPass{"literals", BackEndPass::After, "arm-low-overhead-loops",
                                            construct<ShareLiterals>});

} // namespace
} // namespace irgym
