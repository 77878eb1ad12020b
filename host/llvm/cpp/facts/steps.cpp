#include "facts/steps.h"
#include "passes/outline_target.h"
#include "pipeline/onlooker.h"

#include <llvm/ADT/StableHashing.h>
#include <llvm/CodeGen/MachineConstantPool.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace irgym {
namespace {

constexpr uint32_t Barrier = 0, Ends = 0x80;
// Arm's index has an entry for each function, until the linker merges them.
constexpr uint32_t IndexEntryBytes = 8;
// About half of the loads of a literal take it along.
constexpr int LiteralBytes = 2;

struct RecordSteps : Onlooker {
  static inline char ID;
  RecordSteps(Footprints &footprints, const Plan &plan, const bool &llvmOutlines)
      : Onlooker(ID), footprints(footprints), plan(plan), llvmOutlines(llvmOutlines) {}

  bool runOnMachineFunction(MachineFunction &code) override {
    const Function &function = code.getFunction();
    const TargetInstrInfo &instructions = *code.getSubtarget().getInstrInfo();
    std::vector<uint32_t> &words = footprints[code.getName().str()].steps;
    if (function.hasFnAttribute("nooutline"))
      return false;
    if (const OutlineTarget *target = plan.number(function, "outline") ? ownTarget(code.getSubtarget()) : nullptr)
      forOwnOutliner(code, *target, words);
    else if (llvmOutlines && instructions.shouldOutlineFromFunctionByDefault(code) &&
             instructions.isFunctionSafeToOutlineFrom(code, /*OutlineFromLinkOnceODRs=*/false))
      forLlvmsOutliner(code, words);
    return false;
  }

private:
  const OutlineTarget *ownTarget(const TargetSubtargetInfo &subtarget) {
    const auto [entry, isNew] = targets.try_emplace(&subtarget);
    if (isNew && OutlineTarget::supports(subtarget))
      entry->second = std::make_unique<OutlineTarget>(subtarget);
    return entry->second.get();
  }

  void forOwnOutliner(const MachineFunction &code, const OutlineTarget &target, std::vector<uint32_t> &words) {
    words = {uint32_t(target.entryBytes(Shape::Leaf)), 0};
    auto isLiteral = [](const MachineOperand &operand) { return operand.isCPI(); };
    for (const MachineBasicBlock &block : code) {
      for (const MachineInstr &it : block)
        if (!it.isMetaInstruction())
          words.push_back(!target.mayMove(it)
                              ? Barrier
                              : word(it, target.bytes(it) + (any_of(it.operands(), isLiteral) ? LiteralBytes : 0),
                                     it.isReturn() || (it.isCall() && !target.mayFrame(it))));
      words.push_back(Barrier);
    }
  }

  void forLlvmsOutliner(MachineFunction &code, std::vector<uint32_t> &words) {
    const TargetInstrInfo &instructions = *code.getSubtarget().getInstrInfo();
    const MachineModuleInfo &machine = getAnalysis<MachineModuleInfoWrapperPass>().getMMI();
    const Triple &triple = code.getTarget().getTargetTriple();
    words = {triple.isRISCV() ? 8U : 4U, triple.isARM() || triple.isThumb() ? IndexEntryBytes : 0};
    for (MachineBasicBlock &block : code) {
      if (unsigned flags = 0; block.hasAddressTaken() || !instructions.isMBBSafeToOutlineFrom(block, flags))
        continue;
      for (MachineBasicBlock::iterator it = block.begin(); it != block.end(); ++it)
        if (const auto type = instructions.getOutliningType(machine, it, 0); type != outliner::Invisible)
          words.push_back(type == outliner::Illegal ? Barrier
                                                    : word(*it, int(instructions.getInstSizeInBytes(*it)),
                                                           type == outliner::LegalTerminator || it->isCall()));
      words.push_back(Barrier);
    }
  }

  uint32_t word(const MachineInstr &instruction, int bytes, bool ends) {
    SmallVector<stable_hash> parts{instruction.getOpcode()};
    for (const MachineOperand &operand : instruction.explicit_operands())
      if (operand.isReg())
        parts.push_back(operand.getReg().id());
      else if (operand.isImm())
        parts.push_back(operand.getImm());
      else if (operand.isGlobal())
        parts.append({xxh3_64bits(operand.getGlobal()->getName()), stable_hash(operand.getOffset())});
      else if (operand.isSymbol())
        parts.push_back(xxh3_64bits(StringRef(operand.getSymbolName())));
      else if (operand.isCPI())
        parts.push_back(literal(instruction.getMF()->getConstantPool()->getConstants()[operand.getIndex()]));
    return uint32_t(stable_hash_combine(parts)) << 8 | (ends ? Ends : 0) | std::clamp(bytes, 1, int(Ends) - 1);
  }

  // By its text, since a part has only the declaration of a function that another part defines.
  static stable_hash literal(const MachineConstantPoolEntry &entry) {
    std::string text;
    raw_string_ostream stream(text);
    if (!entry.isMachineConstantPoolEntry())
      entry.Val.ConstVal->printAsOperand(stream, /*PrintType=*/false);
    return xxh3_64bits(text);
  }

  Footprints &footprints;
  const Plan &plan;
  const bool &llvmOutlines;
  DenseMap<const TargetSubtargetInfo *, std::unique_ptr<OutlineTarget>> targets;
};

} // namespace

Pass *createStepRecorder(Footprints &footprints, const Plan &plan, const bool &llvmOutlines) {
  return new RecordSteps(footprints, plan, llvmOutlines);
}

} // namespace irgym
