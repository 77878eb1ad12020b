#include "facts/footprints.h"
#include "pipeline/onlooker.h"

#include <llvm/ADT/StableHashing.h>
#include <llvm/CodeGen/MachineConstantPool.h>
#include <llvm/CodeGen/MachineJumpTableInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace irgym {
namespace {

constexpr StringLiteral ElsewhereAttribute = "irgym-bytes-elsewhere";

int64_t bytesElsewhere(const Function &function) {
  int64_t bytes = 0;
  return function.getFnAttribute(ElsewhereAttribute).getValueAsString().getAsInteger(10, bytes) ? 0 : bytes;
}

struct RecordFootprint : Onlooker {
  static inline char ID;
  RecordFootprint(Footprints &footprints, bool isLinked) : Onlooker(ID), footprints(footprints), isLinked(isLinked) {}

  bool runOnMachineFunction(MachineFunction &function) override {
    Footprint &footprint = footprints[function.getName().str()];
    footprint.bytesElsewhere = bytesElsewhere(function.getFunction());
    const DataLayout &layout = function.getDataLayout();
    // Arm keeps its tables and constants among the function's instructions, and has an index entry for unwinding.
    if (const Triple &triple = function.getTarget().getTargetTriple(); triple.isARM() || triple.isThumb()) {
      // The linker merges the entries that only say that a function cannot be unwound.
      footprint.tableBytes += isLinked && !function.getFunction().needsUnwindTableEntry() ? 0 : 8;
    } else {
      if (const MachineJumpTableInfo *tables = function.getJumpTableInfo())
        for (const MachineJumpTableEntry &table : tables->getJumpTables())
          footprint.tableBytes += table.MBBs.size() * tables->getEntrySize(layout);
      for (const MachineConstantPoolEntry &constant : function.getConstantPool()->getConstants())
        footprint.tableBytes += constant.getSizeInBytes(layout);
    }
    const bool relaxes =
        isLinked && function.getTarget().getTargetTriple().isRISCV() && function.getSubtarget().checkFeatures("+relax");
    for (const MachineBasicBlock &block : function)
      for (const MachineInstr &instruction : block.instrs())
        for (const MachineOperand &operand : instruction.operands()) {
          if (operand.isGlobal() && operand.getGlobal()->getName().starts_with("OUTLINED_FUNCTION_"))
            footprint.outlinedCalls.push_back(operand.getGlobal()->getName().str());
          if (relaxes && instruction.isCall() && (operand.isGlobal() || operand.isSymbol()))
            footprint.relaxedBytes += 4;
        }
    return false;
  }
  Footprints &footprints;
  bool isLinked;
};

// Lets the search see that a choice left a function alone, however the outliner then shares out its bytes.
struct RecordHash : Onlooker {
  static inline char ID;
  explicit RecordHash(Footprints &footprints) : Onlooker(ID), footprints(footprints) {}

  bool runOnMachineFunction(MachineFunction &function) override {
    DenseMap<const MachineBasicBlock *, uint64_t> places;
    for (const MachineBasicBlock &block : function)
      places.try_emplace(&block, places.size());
    std::vector<uint64_t> words{function.getFunction().hasFnAttribute("nooutline")};
    for (const MachineBasicBlock &block : function)
      for (const MachineInstr &instruction : block.instrs()) {
        if (instruction.isMetaInstruction())
          continue;
        words.push_back(instruction.getOpcode());
        for (const MachineOperand &operand : instruction.explicit_operands())
          words.push_back(operand.isReg()   ? operand.getReg().id()
                          : operand.isImm() ? operand.getImm()
                          : operand.isMBB() ? places.lookup(operand.getMBB())
                                            : 0);
      }
    footprints[function.getName().str()].hash = stable_hash_combine(words);
    return false;
  }
  Footprints &footprints;
};

} // namespace

Pass *createHashRecorder(Footprints &footprints) { return new RecordHash(footprints); }
Pass *createFootprintRecorder(Footprints &footprints, bool isLinked) {
  return new RecordFootprint(footprints, isLinked);
}

void noteBytesElsewhere(Function &function, int bytes) {
  function.addFnAttr(ElsewhereAttribute, std::to_string(bytesElsewhere(function) + bytes));
}

void recordSwitchTables(const Module &module, Footprints &footprints) {
  for (const GlobalVariable &table : module.globals())
    if (table.hasPrivateLinkage() && table.getName().starts_with("switch.table."))
      for (const User *user : table.users())
        if (auto *instruction = dyn_cast<Instruction>(user)) {
          footprints[instruction->getFunction()->getName().str()].tableBytes +=
              module.getDataLayout().getTypeAllocSize(table.getValueType());
          break;
        }
}

} // namespace irgym
