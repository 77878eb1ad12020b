// How an instruction's size depends on its registers, for x86-64, Thumb and RISC-V.
#pragma once

#include <llvm/ADT/IndexedMap.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/CodeGen/VirtRegMap.h>
#include <llvm/Target/TargetMachine.h>

namespace irgym {

using namespace llvm;

// A rough model of encodings: only the differences between registers matter, and the search checks the real size.
class Encodings {
public:
  Encodings(const MachineFunction &function, const VirtRegMap &assigned)
      : triple(function.getTarget().getTargetTriple()), registers(*function.getSubtarget().getRegisterInfo()),
        instructions(*function.getSubtarget().getInstrInfo()), assigned(assigned), traits(registers.getNumRegs()) {
    moved.resize(function.getRegInfo().getNumVirtRegs());
  }

  bool knowsTarget() const { return triple.getArch() == Triple::x86_64 || triple.isThumb() || triple.isRISCV(); }

  // Registers that a trade has moved so far.
  IndexedMap<MCRegister, VirtReg2IndexFunctor> moved;

  int bytes(const MachineInstr &instruction) {
    if (instruction.isCopy()) {
      MCRegister to = physical(instruction.getOperand(0)), from = physical(instruction.getOperand(1));
      if (to == from)
        return 0;
      return 2 + (triple.isX86() && (isWide(to) || needsPrefix(to) || needsPrefix(from)));
    }
    return triple.isX86() ? x86(instruction) : compressed(instruction);
  }

private:
  MCRegister physical(const MachineOperand &operand) const {
    Register reg = operand.getReg();
    if (!reg.isVirtual())
      return reg.asMCReg();
    MCRegister whole = moved[reg] ? moved[reg] : assigned.getPhys(reg);
    return whole && operand.getSubReg() ? registers.getSubReg(whole, operand.getSubReg()) : whole;
  }
  unsigned number(MCRegister reg) const { return reg ? registers.getEncodingValue(reg) : 0; }
  bool isWide(MCRegister reg) const { return traitsOf(reg).isWide; }
  bool needsPrefix(MCRegister reg) const { return traitsOf(reg).needsPrefix; }

  // What an x86 register's name says of it. The target's own tables are not in LLVM's public headers.
  struct Traits {
    bool isKnown = false, isWide, needsPrefix, isAl;
  };

  const Traits &traitsOf(MCRegister reg) const {
    Traits &known = traits[reg.id()];
    if (!known.isKnown) {
      StringRef name = registers.getName(reg);
      known = {true, name.starts_with("R") && !StringRef("DWB").contains(name.back()),
               number(reg) >= 8 || (name.size() == 3 && name.back() == 'L'), name == "AL"};
    }
    return known;
  }

  int x86(const MachineInstr &instruction) const {
    const MCInstrDesc &description = instruction.getDesc();
    bool prefix = false, addressed = false;
    int extra = 0;
    unsigned count = instruction.getNumExplicitOperands();
    for (unsigned index = 0; index < count; ++index) {
      const MachineOperand &operand = instruction.getOperand(index);
      MCRegister reg = operand.isReg() ? physical(operand) : MCRegister();
      bool inAddress = index < description.getNumOperands() && index + 3 < instruction.getNumOperands() && !addressed &&
                       instruction.getOperand(index + 1).isImm() && instruction.getOperand(index + 2).isReg() &&
                       !(operand.isReg() && operand.isDef());
      if (inAddress) {
        // Base, scale, index, displacement and segment.
        addressed = true;
        MCRegister scaled = physical(instruction.getOperand(index + 2));
        const MachineOperand &displacement = instruction.getOperand(index + 3);
        prefix |= number(reg) >= 8 || number(scaled) >= 8;
        extra += number(reg) % 8 == 4 && !scaled;
        extra += number(reg) % 8 == 5 && displacement.isImm() && displacement.getImm() == 0;
        index += 4;
      } else if (reg) {
        prefix |= needsPrefix(reg) || (isWide(reg) && !instruction.isCall() && !instruction.isBranch());
      }
    }
    // Arithmetic on the accumulator has a short form for immediates that take its whole width.
    if (!addressed && count >= 2 && !instruction.isMoveImmediate()) {
      const MachineOperand &first = instruction.getOperand(0), &last = instruction.getOperand(count - 1);
      if (first.isReg() && last.isImm() && number(physical(first)) == 0)
        extra -= traitsOf(physical(first)).isAl || !isInt<8>(last.getImm());
    }
    return prefix + extra;
  }

  // What an instruction needs of its registers to fit in 16 bits.
  enum class Short { Never, Low, LowTwoAddress, TwoAddress };

  int compressed(const MachineInstr &instruction) {
    auto [known, fresh] = forms.try_emplace(&instruction);
    if (fresh)
      known->second = triple.isThumb() ? thumbForm(instruction) : riscvForm(instruction);
    Short form = known->second;
    if (form == Short::Never)
      return 0;
    SmallVector<unsigned, 4> used;
    for (const MachineOperand &operand : instruction.explicit_operands())
      if (operand.isReg() && operand.getReg() && operand.getReg().isVirtual())
        used.push_back(number(physical(operand)));
    bool low = all_of(used, [&](unsigned reg) { return triple.isThumb() ? reg < 8 : reg >= 8 && reg < 16; });
    bool tied = used.size() < 2 || used[0] == used[1] || (instruction.isCommutable() && used[0] == used.back());
    bool fits = form == Short::Low ? low : form == Short::TwoAddress ? tied : low && tied;
    return fits ? 0 : 2;
  }

  static int64_t immediate(const MachineInstr &instruction, unsigned index) {
    bool known = index < instruction.getNumOperands() && instruction.getOperand(index).isImm();
    return known ? instruction.getOperand(index).getImm() : INT32_MAX;
  }

  Short thumbForm(const MachineInstr &instruction) const {
    StringRef opcode = instructions.getName(instruction.getOpcode());
    auto is = [&](std::initializer_list<StringRef> names) { return is_contained(names, opcode); };
    auto lowIf = [](bool fits) { return fits ? Short::Low : Short::Never; };
    uint64_t second = immediate(instruction, 1), third = immediate(instruction, 2);
    if (is({"t2LDRi12", "t2STRi12"}))
      return lowIf(third < 128 || instruction.getOperand(1).isFI());
    if (is({"t2LDRHi12", "t2STRHi12"}))
      return lowIf(third < 64);
    if (is({"t2LDRBi12", "t2STRBi12"}))
      return lowIf(third < 32);
    if (is({"t2LDRs", "t2STRs", "t2LDRBs", "t2STRBs", "t2LDRHs", "t2STRHs"}))
      return lowIf(immediate(instruction, 3) == 0);
    if (is({"t2MOVi", "t2CMPri"}))
      return lowIf(second < 256);
    if (is({"t2ADDri", "t2SUBri"}))
      return third < 8 || instruction.getOperand(1).isFI() ? Short::Low
             : third < 256                                 ? Short::LowTwoAddress
                                                           : Short::Never;
    if (is({"t2ANDrr", "t2ORRrr", "t2EORrr", "t2BICrr", "t2MUL", "t2LSLrr", "t2LSRrr", "t2ASRrr", "t2ADCrr",
            "t2SBCrr"}))
      return Short::LowTwoAddress;
    return lowIf(is({"t2ADDrr", "t2SUBrr", "t2LSLri", "t2LSRri", "t2ASRri", "t2UXTB", "t2UXTH", "t2SXTB", "t2SXTH",
                     "t2MVNr", "t2TSTrr", "t2LDRpci", "t2MOVi32imm", "t2MOVCCi", "t2REV"}));
  }

  Short riscvForm(const MachineInstr &instruction) const {
    StringRef opcode = instructions.getName(instruction.getOpcode());
    auto is = [&](std::initializer_list<StringRef> names) { return is_contained(names, opcode); };
    int64_t third = immediate(instruction, 2);
    if (is({"LW", "SW", "LD", "SD"}))
      return isUInt<7>(third) && !instruction.getOperand(1).isFI() ? Short::Low : Short::Never;
    if (is({"AND", "OR", "XOR", "SUB", "SRLI", "SRAI", "ADDW", "SUBW"}) || (opcode == "ANDI" && isInt<6>(third)))
      return Short::LowTwoAddress;
    if (is({"BEQ", "BNE"}) && instruction.getOperand(1).getReg().isPhysical())
      return Short::Low;
    bool fromValue = instruction.getNumOperands() > 1 && instruction.getOperand(1).isReg() &&
                     instruction.getOperand(1).getReg().isVirtual();
    if (is({"ADD", "SLLI"}) || (is({"ADDI", "ADDIW"}) && isInt<6>(third) && fromValue))
      return Short::TwoAddress;
    return Short::Never;
  }

  const Triple &triple;
  const TargetRegisterInfo &registers;
  const TargetInstrInfo &instructions;
  const VirtRegMap &assigned;
  mutable std::vector<Traits> traits;
  DenseMap<const MachineInstr *, Short> forms;
};

} // namespace irgym
