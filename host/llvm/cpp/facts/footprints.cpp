#include "facts/footprints.h"
#include "pipeline/onlooker.h"

#include <llvm/ADT/StableHashing.h>
#include <llvm/CodeGen/MachineConstantPool.h>
#include <llvm/CodeGen/MachineJumpTableInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace irgym {
namespace {

struct RecordFootprint : Onlooker {
  static inline char ID;
  explicit RecordFootprint(Footprints &footprints) : Onlooker(ID), footprints(footprints) {}

  bool runOnMachineFunction(MachineFunction &function) override {
    Footprint &footprint = footprints[function.getName().str()];
    const DataLayout &layout = function.getDataLayout();
    // Arm keeps its tables and constants among the function's instructions, and has an index entry for unwinding.
    if (const Triple &triple = function.getTarget().getTargetTriple(); triple.isARM() || triple.isThumb()) {
      footprint.tableBytes += 8;
    } else {
      if (const MachineJumpTableInfo *tables = function.getJumpTableInfo())
        for (const MachineJumpTableEntry &table : tables->getJumpTables())
          footprint.tableBytes += table.MBBs.size() * tables->getEntrySize(layout);
      for (const MachineConstantPoolEntry &constant : function.getConstantPool()->getConstants())
        footprint.tableBytes += constant.getSizeInBytes(layout);
    }
    for (const MachineBasicBlock &block : function)
      for (const MachineInstr &instruction : block.instrs())
        for (const MachineOperand &operand : instruction.operands())
          if (operand.isGlobal() && operand.getGlobal()->getName().starts_with("OUTLINED_FUNCTION_"))
            footprint.outlinedCalls.push_back(operand.getGlobal()->getName().str());
    return false;
  }
  Footprints &footprints;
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
Pass *createFootprintRecorder(Footprints &footprints) { return new RecordFootprint(footprints); }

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
