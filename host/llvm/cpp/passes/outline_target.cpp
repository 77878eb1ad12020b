#include "passes/outline_target.h"

#include <llvm/CodeGen/MachineConstantPool.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/MC/MCDwarf.h>

using namespace llvm;

namespace irgym {
namespace {

// RISCVII::MO_CALL.
constexpr int RiscvCall = 1;

const MachineOperand &calleeOf(const MachineInstr &call) { return call.getOperand(call.getNumExplicitOperands() - 1); }

// Whether Arm passes all of every call's arguments in r0 to r3.
bool takesOnlyRegisters(const Function &callee) {
  auto isWord = [](const Argument &argument) {
    const Type *type = argument.getType();
    return !argument.hasPassPointeeByValueCopyAttr() &&
           (type->isPointerTy() || (type->isIntegerTy() && type->getIntegerBitWidth() <= 32));
  };
  auto agrees = [&](const User *user) {
    const auto *call = dyn_cast<CallBase>(user);
    return !call || call->getCalledOperand() != &callee ||
           (call->getFunctionType() == callee.getFunctionType() && !call->hasByValArgument());
  };
  return !callee.isVarArg() && callee.arg_size() <= 4 && all_of(callee.args(), isWord) &&
         all_of(callee.users(), agrees);
}

// RV32 has a call of two bytes, which reaches about half of its targets.
int bytesOfCall(const TargetSubtargetInfo &target) {
  const Triple &triple = target.getTargetTriple();
  if (triple.isThumb())
    return 4;
  return !target.checkFeatures("+relax") ? 8 : triple.isRISCV32() && target.checkFeatures("+zca") ? 3 : 4;
}

} // namespace

// Low-overhead loops count in lr, long calls say that code lies far apart, and Zicfilp and Zicfiss check jumps.
bool OutlineTarget::supports(const TargetSubtargetInfo &target) {
  if (target.getTargetTriple().isRISCV())
    return !target.getFeatureString().contains("+experimental-zicfi") && !target.getFeatureString().contains("+zicfi");
  return target.getTargetTriple().isThumb() && target.getTargetTriple().isOSBinFormatELF() &&
         target.checkFeatures("+mclass") && !target.checkFeatures("+lob") && !target.checkFeatures("+mve") &&
         !target.checkFeatures("+long-calls");
}

OutlineTarget::OutlineTarget(const TargetSubtargetInfo &target)
    : Names(target), isThumb(target.getTargetTriple().isThumb()),
      hasFarJump(!isThumb || target.checkFeatures("+thumb2")), callBytes(bytesOfCall(target)) {
  if (isThumb) {
    watched = {named("LR"), MCRegister(), named("R12"), named("CPSR"), named("SP")};
    counter = named("PC");
  } else {
    watched = {named("X1"), named("X5"), named("X6"), MCRegister(), named("X2")};
  }
}

bool OutlineTarget::mayMoveOperand(const MachineOperand &operand) const {
  const MachineInstr &instruction = *operand.getParent();
  if (operand.isReg())
    return !counter || operand.getReg() != counter || instruction.isReturn();
  if (operand.isGlobal())
    return !operand.getGlobal()->isThreadLocal();
  // A literal goes along with its load, unless it is the target's own kind, which may be relative to the load.
  if (operand.isCPI()) {
    const MachineConstantPoolEntry &entry = instruction.getMF()->getConstantPool()->getConstants()[operand.getIndex()];
    return (is(instruction, "tLDRpci") || is(instruction, "t2LDRpci") || is(instruction, "VLDRS")) &&
           !entry.isMachineConstantPoolEntry();
  }
  return operand.isImm() || operand.isSymbol() || operand.isRegMask();
}

// A call with no mask has a convention of its own. A linker turns a call to a missing weak function into nothing, which
// it cannot do to a jump.
bool OutlineTarget::mayMoveCall(const MachineInstr &call) const {
  if (!is(call, "tBL") && !is(call, "tBLXr") && !is(call, "PseudoCALL") && !is(call, "PseudoCALLIndirect"))
    return false;
  const MachineOperand &callee = calleeOf(call);
  return any_of(call.operands(), [](const MachineOperand &operand) { return operand.isRegMask(); }) &&
         !(reads(call) & (Link | Scratch)) && !(callee.isGlobal() && callee.getGlobal()->hasExternalWeakLinkage());
}

bool OutlineTarget::mayMove(const MachineInstr &instruction) const {
  if (instruction.isBundled() || instruction.isMetaInstruction() || instruction.getPreInstrSymbol() ||
      instruction.getPostInstrSymbol() || instruction.getPCSections() || instruction.getCFIType() ||
      instructions.isPredicated(instruction) ||
      !all_of(instruction.operands(), [&](const MachineOperand &operand) { return mayMoveOperand(operand); }))
    return false;
  if (instruction.isReturn())
    return instruction.isBarrier();
  if (instruction.isCall())
    return mayMoveCall(instruction);
  if (instruction.isPseudo() || instruction.isTerminator() || instruction.isNotDuplicable() ||
      instruction.hasUnmodeledSideEffects())
    return false;
  // Arm's unwind tables are written from the prologue. Thumb-2 later folds a comparison with zero into its branch.
  if (isThumb)
    return !instruction.getFlag(MachineInstr::FrameSetup) && !is(instruction, "t2IT") &&
           !(hasFarJump && is(instruction, "tCMPi8") && instruction.getOperand(1).getImm() == 0);
  // Zcmp's pushes and pops name their registers in an immediate.
  const StringRef name = instructions.getName(instruction.getOpcode());
  return name != "AUIPC" && !name.contains("CM_");
}

bool OutlineTarget::mayFrame(const MachineInstr &call) const {
  const MachineFunction &function = *call.getMF();
  if (!isThumb || function.getFunction().needsUnwindTableEntry())
    return false;
  const MachineFrameInfo &frame = function.getFrameInfo();
  const MachineOperand &operand = calleeOf(call);
  const auto *callee = operand.isGlobal() ? dyn_cast<Function>(operand.getGlobal()) : nullptr;
  return (frame.isMaxCallFrameSizeComputed() && frame.getMaxCallFrameSize() == 0) ||
         (callee && takesOnlyRegisters(*callee));
}

Watched OutlineTarget::reads(const MachineInstr &instruction) const {
  Watched set = 0;
  for (const auto [bit, reg] : enumerate(watched))
    if (reg && instruction.readsRegister(reg, &registers))
      set |= 1 << bit;
  // Neither a return nor the call of `-msave-restore` lists the link among its operands.
  const bool popsCounter = counter && instruction.definesRegister(counter, &registers);
  if ((instruction.isReturn() && !popsCounter) || instruction.getFlag(MachineInstr::FrameSetup))
    set |= Link;
  return set;
}

Watched OutlineTarget::writes(const MachineInstr &instruction) const {
  Watched set = 0;
  for (const auto [bit, reg] : enumerate(watched))
    if (reg && instruction.modifiesRegister(reg, &registers))
      set |= 1 << bit;
  return set;
}

bool OutlineTarget::has(Shape shape, const MachineInstr &last) const {
  switch (shape) {
  case Shape::SpareLeaf:
    return !isThumb;
  case Shape::Thunk:
    return hasFarJump || is(last, "tBLXr");
  case Shape::Framed:
    return isThumb;
  default:
    return true;
  }
}

// On Arm a linker's veneer may use r12 and the flags. RISC-V's jump goes by t1. Cortex-M0 can jump far only by a call.
Watched OutlineTarget::lostOnEntry(Shape shape) const {
  if (isThumb)
    return Scratch | Flags | (shape == Shape::Tail && hasFarJump ? 0 : Link);
  return shape == Shape::Tail ? Scratch : shape == Shape::SpareLeaf ? SpareLink : Link;
}

MCRegister OutlineTarget::padding(ArrayRef<MachineInstr *> sequence) const {
  for (const StringRef name : {"R4", "R5", "R6", "R7"})
    if (const MCRegister reg = named(name);
        none_of(sequence, [&](const MachineInstr *it) { return it->modifiesRegister(reg, &registers); }))
      return reg;
  return {};
}

int OutlineTarget::bytes(const MachineInstr &instruction) const {
  if (is(instruction, "PseudoCALL") || is(instruction, "PseudoTAIL"))
    return callBytes;
  // These have a short form, which they take later.
  if (is(instruction, "t2LDRpci") || is(instruction, "PseudoRET") || is(instruction, "PseudoCALLIndirect"))
    return 2;
  // The linker drops it for those variables that it can reach from `gp`.
  if (callBytes <= 4 && is(instruction, "LUI") && instruction.getOperand(1).isGlobal())
    if (const auto *variable = dyn_cast<GlobalVariable>(instruction.getOperand(1).getGlobal());
        variable && !variable->isConstant())
      return 1;
  return int(instructions.getInstSizeInBytes(instruction));
}

int OutlineTarget::exitBytes(Shape shape) {
  return shape == Shape::Framed ? 4 : shape == Shape::Leaf || shape == Shape::SpareLeaf ? 2 : 0;
}

MachineInstrBuilder OutlineTarget::enter(Shape shape, MachineInstr &before, const Function &outlined) const {
  auto add = [&](StringRef opcode) {
    return BuildMI(*before.getParent(), before, before.getDebugLoc(), described(opcode));
  };
  if (isThumb && shape == Shape::Tail && hasFarJump)
    return always(add("tTAILJMPdND").addGlobalAddress(&outlined));
  if (isThumb)
    return always(add("tBL")).addGlobalAddress(&outlined);
  if (shape == Shape::SpareLeaf) {
    const MachineInstrBuilder call = add("PseudoCALLReg").addDef(watched[1]).addGlobalAddress(&outlined, 0, RiscvCall);
    // LLVM marks this call as one that control does not pass, so a block that falls through may not end with it.
    add("IMPLICIT_DEF").addDef(watched[1]);
    return call;
  }
  return add(shape == Shape::Tail ? "PseudoTAIL" : "PseudoCALL").addGlobalAddress(&outlined, 0, RiscvCall);
}

void OutlineTarget::turnCallIntoJump(MachineBasicBlock &body) const {
  MachineInstr &call = body.back();
  const MachineOperand &callee = calleeOf(call);
  auto add = [&](StringRef opcode) { return BuildMI(&body, DebugLoc(), described(opcode)); };
  if (isThumb)
    always(add(callee.isReg() ? "tBX" : "tTAILJMPdND").add(callee));
  else if (callee.isReg())
    add("JALR").addDef(named("X0")).add(callee).addImm(0);
  else
    add("PseudoTAIL").add(callee);
  call.eraseFromParent();
}

void OutlineTarget::addFrame(MachineBasicBlock &body) const {
  MachineFunction &function = *body.getParent();
  const MCRegister pad = padding(to_vector(make_pointer_range(body))), link = watched[0];
  const MachineBasicBlock::iterator first = body.begin();
  always(BuildMI(body, first, DebugLoc(), described("tPUSH"))).addReg(pad, RegState::Undef).addReg(link);
  always(BuildMI(&body, DebugLoc(), described("tPOP_RET"))).addDef(pad).addDef(counter);
  function.getFrameInfo().setStackSize(8);
  // So that a debugger finds the callers.
  if (function.needsFrameMoves())
    for (const MCCFIInstruction &rule :
         {MCCFIInstruction::cfiDefCfaOffset(nullptr, 8),
          MCCFIInstruction::createOffset(nullptr, registers.getDwarfRegNum(link, true), -4)})
      BuildMI(body, first, DebugLoc(), instructions.get(TargetOpcode::CFI_INSTRUCTION))
          .addCFIIndex(function.addFrameInst(rule));
}

void OutlineTarget::complete(Shape shape, MachineBasicBlock &body) const {
  auto add = [&](StringRef opcode) { return BuildMI(&body, DebugLoc(), described(opcode)); };
  body.addLiveIn(watched[shape == Shape::SpareLeaf ? 1 : 0]);
  if (shape == Shape::Thunk)
    turnCallIntoJump(body);
  else if (shape == Shape::Framed)
    addFrame(body);
  else if (shape == Shape::SpareLeaf)
    add("JALR").addDef(named("X0")).addReg(named("X5")).addImm(0);
  else if (shape == Shape::Leaf && isThumb)
    always(add("tBX_RET"));
  else if (shape == Shape::Leaf)
    add("PseudoRET");
}

} // namespace irgym
