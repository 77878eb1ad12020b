// Decodes machine code for `src/facts/stack`, which follows the stack pointer through it.
#include "pipeline/machine.h"

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/TargetSelect.h>

using namespace llvm;

namespace {

constexpr uint8_t always = 14;

// A linker may keep one input's Arm attributes alone, so they only say which of the two profiles it is.
std::pair<Triple, std::string> dialectOf(const object::ObjectFile &file, bool isThumb) {
  const Triple triple = file.makeTriple();
  const std::string stated = expectedToOptional(file.getFeatures()).value_or(SubtargetFeatures()).getString();
  if (triple.isARM() || triple.isThumb()) {
    const std::string order = file.isLittleEndian() ? "" : "eb";
    if (isThumb && StringRef(stated).contains("+mclass"))
      return {Triple("thumb" + order + "v8.1m.main-none-eabi"), "+mve.fp,+fp-armv8d16,+dsp,+pacbti,+8msecext"};
    return {Triple((isThumb ? "thumb" : "arm") + order + "v8a-none-eabi"), "+neon,+fp-armv8,+crypto,+crc"};
  }
  return {triple, triple.isAArch64() ? "+all" : triple.isRISCV() ? "+m,+a,+zicsr,+zifencei," + stated : ""};
}

} // namespace

struct Disassembler {
  Disassembler(const Target &target, const Triple &triple, StringRef features)
      : target(target), isArm(triple.isARM() || triple.isThumb()), registers(target.createMCRegInfo(triple)),
        syntax(target.createMCAsmInfo(*registers, triple, options)), instructions(target.createMCInstrInfo()),
        subtarget(target.createMCSubtargetInfo(triple, "", features)),
        context(triple, syntax.get(), registers.get(), subtarget.get()),
        analysis(target.createMCInstrAnalysis(instructions.get())),
        // Intel's syntax puts the destination first, as the other targets do.
        printer(target.createMCInstPrinter(triple, triple.isX86(), *syntax, *instructions, *registers)) {}

  std::string written(const MCInst &instruction) const {
    const MCInstrDesc &described = instructions->get(instruction.getOpcode());
    std::string names;
    raw_string_ostream stream(names);
    auto add = [&](MCRegister name) {
      printer->printRegName(stream, name);
      stream << ' ';
    };
    for (const auto [index, operand] : enumerate(instruction))
      if (operand.isReg() && operand.getReg() &&
          (index < described.getNumOperands()
               ? index < described.getNumDefs() || described.operands()[index].isOptionalDef()
               : described.variadicOpsAreDefs()))
        add(operand.getReg());
    for_each(described.implicit_defs(), add);
    return names;
  }

  uint8_t condition(const MCInst &instruction) const {
    const int index = isArm ? instructions->get(instruction.getOpcode()).findFirstPredOperandIdx() : -1;
    const bool has = index >= 0 && unsigned(index) < instruction.size() && instruction.getOperand(index).isImm();
    return has ? instruction.getOperand(index).getImm() : always;
  }

  const Target &target;
  bool isArm;
  MCTargetOptions options;
  std::unique_ptr<MCRegisterInfo> registers;
  std::unique_ptr<MCAsmInfo> syntax;
  std::unique_ptr<MCInstrInfo> instructions;
  std::unique_ptr<MCSubtargetInfo> subtarget;
  MCContext context;
  std::unique_ptr<MCInstrAnalysis> analysis;
  std::unique_ptr<MCInstPrinter> printer;
};

extern "C" {

Disassembler *irgym_disassembler(Slice bytes, bool isThumb, Sink error) {
  InitializeAllDisassemblers();
  auto file = object::ObjectFile::createELFObjectFile(MemoryBufferRef(bytes.text(), ""));
  if (!file) {
    error(toString(file.takeError()));
    return nullptr;
  }
  const auto [triple, features] = dialectOf(**file, isThumb);
  const Target *target = irgym::findTarget(triple, error);
  return target ? new Disassembler(*target, triple, features) : nullptr;
}

void irgym_dispose_disassembler(Disassembler *disassembler) { delete disassembler; }

void irgym_disassemble(Disassembler *self, Slice code, uint64_t address, Sink rows, Sink texts) {
  // Thumb's decoder remembers an `it`, which data before this code may have seemed to end in.
  const std::unique_ptr<MCDisassembler> decoder(self->target.createMCDisassembler(*self->subtarget, self->context));
  for (ArrayRef<uint8_t> bytes = arrayRefFromStringRef(code.text()); !bytes.empty();) {
    MCInst instruction;
    uint64_t size = 0;
    if (decoder->getInstruction(instruction, size, bytes, address, nulls()) != MCDisassembler::Fail) {
      Decoded row{address, 0,    uint8_t(size), self->condition(instruction), self->analysis->isCall(instruction),
                  false,   false};
      row.has_target = (row.is_call || self->analysis->isBranch(instruction)) &&
                       self->analysis->evaluateBranch(instruction, address, size, row.target);
      if (self->isArm && !row.has_target)
        if (auto literal =
                self->analysis->evaluateMemoryOperandAddress(instruction, &*self->subtarget, address, size)) {
          row.target = *literal;
          row.has_literal = true;
        }
      std::string text;
      raw_string_ostream stream(text);
      self->printer->printInst(&instruction, address, "", *self->subtarget, stream);
      rows.send(&row, 1);
      texts(text);
      texts(self->written(instruction));
    }
    size = std::min<uint64_t>(size ? size : decoder->suggestBytesToSkip(bytes, address), bytes.size());
    bytes = bytes.drop_front(size);
    address += size;
  }
}
}
