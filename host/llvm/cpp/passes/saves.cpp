#include "passes/saves.h"
#include "passes/names.h"
#include "passes/registry.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/CodeGen/MachineConstantPool.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace irgym {
namespace {

constexpr unsigned R0ToR3 = 0b1111, R1ToR3 = 0b1110, R2ToR3 = 0b1100;
// The widest alignment that the stack has by itself.
constexpr Align StackAlignment = Align::Constant<8>();

// Whether its prologue is one `push`, and each way out of it one `pop`, with nothing else that knows their layout.
bool hasPlainFrame(const Function &function) {
  auto isSet = [&](StringRef name, StringRef off) {
    return function.hasFnAttribute(name) && function.getFnAttribute(name).getValueAsString() != off;
  };
  auto needsFramePointer = [](const Instruction &instruction) {
    if (const auto *slot = dyn_cast<AllocaInst>(&instruction))
      return !slot->isStaticAlloca() || slot->getAlign() > StackAlignment;
    const auto *call = dyn_cast<CallInst>(&instruction);
    return call && (call->isMustTailCall() ||
                    is_contained({Intrinsic::frameaddress, Intrinsic::returnaddress, Intrinsic::stacksave,
                                  Intrinsic::read_register, Intrinsic::read_volatile_register,
                                  Intrinsic::write_register, Intrinsic::eh_unwind_init, Intrinsic::eh_dwarf_cfa},
                                 call->getIntrinsicID()));
  };
  auto isCopied = [](const Argument &argument) { return argument.hasPassPointeeByValueCopyAttr(); };
  return !isSet("frame-pointer", "none") && !isSet("sign-return-address", "none") &&
         !function.hasFnAttribute("stackrealign") && !function.hasFnAttribute("zero-call-used-regs") &&
         !function.needsUnwindTableEntry() && !function.doesNotReturn() && !function.isVarArg() &&
         none_of(function.args(), isCopied) && none_of(instructions(function), needsFramePointer);
}

// The registers that do not hold its result.
unsigned spareRegisters(const Function &function) {
  const Type *result = function.getReturnType();
  if (result->isVoidTy())
    return R0ToR3;
  const uint64_t bits = result->isPointerTy() ? 32 : result->isVectorTy() ? 0 : result->getScalarSizeInBits();
  return bits == 0 || bits > 64 ? 0 : bits <= 32 ? R1ToR3 : R2ToR3;
}

// A function that calls none may have needed no `push`, and one that ends in a tail call loses that.
bool isWorthIt(const Function &function, bool hasTailCalls) {
  unsigned calls = 0, lastCalls = 0;
  for (const Instruction &instruction : instructions(function))
    if (const auto *call = dyn_cast<CallInst>(&instruction);
        call && (!isa<IntrinsicInst>(call) || isa<MemIntrinsic>(call))) {
      ++calls;
      lastCalls += hasTailCalls && call->isTailCall() && call->getNextNode()->isTerminator();
    }
  return function.getNumUses() >= (calls == 0 ? 2 : calls == lastCalls ? 4 : 1);
}

void chooseFunctions(Module &module, const Plan &plan) {
  const Triple &triple = module.getTargetTriple();
  if (!triple.isThumb() || !triple.isArmMClass() || !triple.isOSBinFormatELF())
    return;
  const bool hasTailCalls = triple.getSubArch() != Triple::ARMSubArch_v6m;
  for (Function &function : module) {
    // In a part, the functions were chosen before their own attributes were set.
    if (!function.isDeclaration() && savedBy(function) && !hasPlainFrame(function))
      function.removeFnAttr(SavesAttribute);
    const StringRef features = function.getFnAttribute("target-features").getValueAsString();
    // MVE's spills may realign the stack.
    if (function.isDeclaration() || !plan.has(&function, "saves", "arguments") || !function.hasLocalLinkage() ||
        function.hasAddressTaken(nullptr, /*IgnoreCallbackUses=*/false, /*IgnoreAssumeLikeCalls=*/false) ||
        features.contains("+mve") || features.contains("+long-calls") || !hasPlainFrame(function) ||
        !isWorthIt(function, hasTailCalls))
      continue;
    if (const unsigned saved = spareRegisters(function)) {
      function.addFnAttr(SavesAttribute, utostr(saved));
      // The attribute does not stop a tail call of `memcpy`.
      function.addFnAttr("disable-tail-calls", "true");
      for (Instruction &instruction : instructions(function))
        if (auto *call = dyn_cast<CallInst>(&instruction); call && call->isTailCall())
          call->setTailCall(false);
    }
  }
}

// To make calls shorter, LLVM loads the address of a function that one block calls often.
const Function *functionIn(const MachineInstr &instruction) {
  const MachineFunction &code = *instruction.getMF();
  for (const MachineOperand &operand : instruction.explicit_uses()) {
    if (operand.isGlobal())
      return operand.getOffset() == 0 ? dyn_cast<Function>(operand.getGlobal()) : nullptr;
    if (operand.isCPI()) {
      const MachineConstantPoolEntry &entry = code.getConstantPool()->getConstants()[operand.getIndex()];
      return entry.isMachineConstantPoolEntry() ? nullptr : dyn_cast<Function>(entry.Val.ConstVal);
    }
    if (operand.isReg() && operand.getReg().isVirtual()) {
      const MachineInstr *source = code.getRegInfo().getUniqueVRegDef(operand.getReg());
      return source && (instruction.isCall() || instruction.isCopy()) ? functionIn(*source) : nullptr;
    }
  }
  return nullptr;
}

struct TellCallers : MachineFunctionPass {
  static inline char ID;
  explicit TellCallers(const Plan &) : MachineFunctionPass(ID) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &code) override {
    if (!code.getFunction().getParent()->getTargetTriple().isThumb())
      return false;
    const Names names(code.getSubtarget());
    const MCRegister low[] = {names.named("R0"), names.named("R1"), names.named("R2"), names.named("R3")};
    for (MachineBasicBlock &block : code)
      for (MachineInstr &call : block) {
        const Function *callee = call.isCall() && !call.isReturn() ? functionIn(call) : nullptr;
        const unsigned saved = callee ? savedBy(*callee) : 0;
        for (MachineOperand &operand : call.operands())
          if (saved && operand.isRegMask()) {
            uint32_t *mask = code.allocateRegMask();
            std::copy_n(operand.getRegMask(), MachineOperand::getRegMaskSize(names.registers.getNumRegs()), mask);
            for (const auto [bit, reg] : enumerate(low))
              mask[reg.id() / 32] |= (saved >> bit & 1) << reg.id() % 32;
            operand.setRegMask(mask);
          }
      }
    return true;
  }
};

const Registration choosing(IrEdit{"saves", IrEdit::BeforeLowering, chooseFunctions});
const Registration telling(BackEndPass{"saves", BackEndPass::After, "finalize-isel", construct<TellCallers>});

} // namespace
} // namespace irgym
