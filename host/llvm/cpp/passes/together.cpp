// Puts a whole program's local functions in one section, so that the assembler knows how far each call goes.
//
// Thumb's tail calls then take two bytes where they can. RISC-V's linker would shorten its calls anyway, but only after
// the assembler has counted eight bytes for each, and so has made the branches across them long.
#include "passes/together.h"
#include "passes/names.h"
#include "passes/registry.h"

#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace irgym {
namespace {

// With a section for each function, and without. A linker script then places the code by the rule that it had.
constexpr StringLiteral Shared[] = {".text.irgym", ".text"};

void jumpDirectly(MachineFunction &code, const SmallPtrSetImpl<const GlobalValue *> &joined) {
  const Names names(code.getSubtarget());
  for (MachineBasicBlock &block : code)
    for (MachineInstr &call : make_early_inc_range(block)) {
      const StringRef opcode = call.isCall() && !call.isBundled() ? names.of(call) : "";
      if (opcode != "PseudoCALL" && opcode != "PseudoTAIL" && opcode != "PseudoCALLReg")
        continue;
      const MachineOperand &operand = call.getOperand(call.getNumExplicitOperands() - 1);
      const GlobalValue *callee = operand.isGlobal() ? operand.getGlobal() : nullptr;
      if (operand.isSymbol())
        callee = code.getFunction().getParent()->getFunction(operand.getSymbolName());
      if (!joined.contains(callee) || operand.getOffset() != 0)
        continue;
      const Register link = opcode == "PseudoCALLReg" ? call.getOperand(0).getReg()
                                                      : Register(names.named(opcode == "PseudoCALL" ? "X1" : "X0"));
      BuildMI(block, call, call.getDebugLoc(), names.described("JAL"), link)
          .addGlobalAddress(callee)
          .copyImplicitOps(call)
          .setMIFlags(call.getFlags());
      if (call.shouldUpdateAdditionalCallInfo())
        code.eraseAdditionalCallInfo(&call);
      call.eraseFromParent();
    }
}

struct Join : ModulePass {
  static inline char ID;
  explicit Join(const Plan &plan) : ModulePass(ID), plan(plan) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.addRequired<MachineModuleInfoWrapperPass>();
    usage.setPreservesAll();
  }

  bool runOnModule(Module &module) override {
    const MachineModuleInfo &machine = getAnalysis<MachineModuleInfoWrapperPass>().getMMI();
    SmallPtrSet<const GlobalValue *, 32> joined;
    for (const Function &function : module)
      if (isJoined(function, plan) && machine.getMachineFunction(function))
        joined.insert(&function);
    for (Function &function : module) {
      if (!joined.contains(&function))
        continue;
      function.setSection(Shared[machine.getTarget().getFunctionSections() ? 0 : 1]);
      if (module.getTargetTriple().isRISCV())
        jumpDirectly(*machine.getMachineFunction(function), joined);
    }
    return !joined.empty();
  }

  const Plan &plan;
};

const Registration registration(BackEndPass{"together", BackEndPass::After, "stack-frame-layout", construct<Join>});

} // namespace

bool isJoined(const Function &function, const Plan &plan) {
  const Triple &triple = function.getParent()->getTargetTriple();
  return (triple.isThumb() || triple.isRISCV()) && triple.isOSBinFormatELF() && !function.isDeclaration() &&
         function.hasLocalLinkage() && (!function.hasSection() || is_contained(Shared, function.getSection())) &&
         !function.hasComdat() && plan.has(&function, "together", "local") && claimsOfLink(*function.getParent());
}

} // namespace irgym
