// The targets' own enumerations are not in LLVM's public headers, so opcodes and registers are looked up by name.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

namespace irgym {

class Names {
public:
  explicit Names(const llvm::TargetSubtargetInfo &target)
      : instructions(*target.getInstrInfo()), registers(*target.getRegisterInfo()) {}

  llvm::StringRef of(const llvm::MachineInstr &instruction) const {
    return instructions.getName(instruction.getOpcode());
  }
  bool is(const llvm::MachineInstr &instruction, llvm::StringRef opcode) const { return of(instruction) == opcode; }

  const llvm::MCInstrDesc &described(llvm::StringRef opcode) const {
    // A process serves few targets, and each has its own table of names.
    static llvm::DenseMap<const char *, llvm::StringMap<unsigned>> known;
    unsigned &number = known[instructions.getName(0).data()][opcode];
    while (instructions.getName(number) != opcode)
      if (++number == instructions.getNumOpcodes())
        llvm::reportFatalInternalError("this LLVM has no instruction " + opcode);
    return instructions.get(number);
  }

  llvm::MCRegister named(llvm::StringRef name) const {
    for (unsigned number = 1; number < registers.getNumRegs(); ++number)
      if (registers.getName(number) == name)
        return number;
    llvm::reportFatalInternalError("this LLVM has no register " + name);
  }

  const llvm::TargetInstrInfo &instructions;
  const llvm::TargetRegisterInfo &registers;
};

// Adds the operands by which an Arm instruction has no condition.
inline const llvm::MachineInstrBuilder &always(const llvm::MachineInstrBuilder &instruction) {
  constexpr int Always = 14;
  return instruction.addImm(Always).addReg(0);
}

} // namespace irgym
