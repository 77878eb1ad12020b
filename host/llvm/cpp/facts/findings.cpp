// Finds the constructs of `[constructs]` in choices.toml. That table, and nothing here, says what they rule out.
#include "bindings.h"
#include "facts/hidden_uses.h"
#include "facts/tail_calls.h"
#include "pipeline/plan.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;
using namespace irgym;

namespace {

// The attributes are listed the safe way round: one that nobody here has thought about makes its function special.
bool isOrdinary(Attribute attribute) {
  static const StringSet<> ordinary = [] {
    SmallVector<StringRef> names;
    SplitString("alloc-family allockind allocsize alwaysinline builtin cold convergent denormal-fp-math "
                "denormal-fp-math-f32 disable-tail-calls disable_sanitizer_instrumentation frame-pointer hot "
                "inlinehint less-precise-fpmad memory min-legal-vector-width minsize mustprogress no-builtins "
                "no-jump-tables no-trapping-math nobuiltin nocallback nocf_check nocreateundeforpoison "
                "nodivergencesource nofree noimplicitfloat noinline nonlazybind nooutline noprofile norecurse "
                "noredzone noreturn nosanitize_bounds nosanitize_coverage nosync nounwind null_pointer_is_valid "
                "optsize prefer-vector-width probe-stack reciprocal-estimates speculatable ssp sspreq sspstrong "
                "stack-probe-size stack-protector-buffer-size strictfp target-cpu target-features tune-cpu "
                "use-soft-float uwtable vscale_range warn-stack-size willreturn",
                names);
    return StringSet<>(from_range, names);
  }();
  const StringRef name = attribute.isStringAttribute() ? attribute.getKindAsString()
                                                       : Attribute::getNameFromAttrKind(attribute.getKindAsEnum());
  return ordinary.contains(name) || name.starts_with("no-builtin-") || name.ends_with("-fp-math");
}

bool isOrdinary(CallingConv::ID convention) {
  return is_contained<CallingConv::ID>({CallingConv::C, CallingConv::Fast, CallingConv::Cold, CallingConv::ARM_AAPCS,
                                        CallingConv::ARM_AAPCS_VFP, CallingConv::X86_64_SysV, CallingConv::Win64},
                                       convention);
}

bool isForHandlers(CallingConv::ID convention) {
  return is_contained<CallingConv::ID>({CallingConv::X86_INTR, CallingConv::MSP430_INTR, CallingConv::AVR_INTR,
                                        CallingConv::AVR_SIGNAL, CallingConv::M68k_INTR},
                                       convention);
}

bool isUsedByCode(const Constant &constant) {
  return any_of(constant.users(), [](const User *user) {
    return isa<Instruction>(user) || (isa<ConstantExpr>(user) && isUsedByCode(*cast<Constant>(user)));
  });
}

// What one function or the file has, each construct with the first reason for it.
struct Found {
  void add(StringRef construct, const GlobalValue &value, const Twine &why) {
    if (none_of(all, [&](const auto &finding) { return finding.first == construct; }))
      all.emplace_back(construct, (symbolOf(value) + " " + why).str());
  }

  SmallVector<std::pair<StringRef, std::string>, 0> all;
};

class Scan {
public:
  explicit Scan(const Module &module) : uses(module) {
    for (const Function &function : module)
      if (!function.isDeclaration()) {
        Found &found = functions.emplace_back(&function, Found()).second;
        findInHead(function, found);
        for (const BasicBlock &block : function) {
          if (block.hasAddressTaken())
            found.add("block-address", function, "has a label whose address is taken");
          for (const Instruction &instruction : block)
            findIn(instruction, function, found);
        }
      }
    const DenseSet<const Function *> looping = tailCalls.looping();
    for (auto &[function, found] : functions)
      if (looping.contains(function))
        found.add("tail-call-loop", *function, "may be reached again by its tail calls");
    findInSymbols(module);
  }

  Found file;
  std::vector<std::pair<const Function *, Found>> functions;

private:
  // Inlining carries code across the borders of functions, so these bear on the whole file.
  void addDelicate(StringRef construct, const Function &function, const Twine &why, Found &found) {
    found.add(construct, function, why);
    if (!function.isDeclarationForLinker())
      file.add("special-function", function, why);
  }

  void findInHead(const Function &function, Found &found) {
    if (function.hasSection())
      addDelicate("named-section", function, "is in the section " + function.getSection(), found);
    if (uses.isRuntimeRoutine(function))
      addDelicate("runtime-routine", function, "is a routine that the compiler itself calls", found);
    if (const CallingConv::ID convention = function.getCallingConv(); !isOrdinary(convention))
      addDelicate(isForHandlers(convention) ? "handler" : "own-convention", function,
                  "has a calling convention of its own", found);
    if (function.hasPrefixData() || function.hasPrologueData() || function.hasGC())
      addDelicate("data-in-code", function, "has data among its code", found);
    // Backwards, so that "interrupt" is named, and not the alignment that comes with it.
    for (const Attribute attribute : reverse(function.getAttributes().getFnAttrs())) {
      // No pass of the middle end changes such a function, or moves code into or out of it.
      if (attribute.hasAttribute(Attribute::Naked) || attribute.hasAttribute(Attribute::OptimizeNone))
        found.add("sealed", function, "is not to be optimised");
      else if (!isOrdinary(attribute))
        addDelicate(attribute.hasAttribute("interrupt") || attribute.hasAttribute("signal") ? "handler"
                                                                                            : "unknown-attribute",
                    function, "has the attribute " + attribute.getAsString(), found);
    }
    if (function.getFnAttribute("target-features").getValueAsString().contains("+reserve-"))
      found.add("reserved-register", function, "is compiled with a register set aside");
    if (function.isVarArg())
      found.add("variable-arguments", function, "takes a variable number of arguments");
  }

  void findIn(const Instruction &instruction, const Function &function, Found &found) {
    if (instruction.isVolatile())
      found.add("volatile-access", function, "makes a volatile access");
    if (instruction.isAtomic())
      found.add("atomic-access", function, "makes an atomic access");
    if (instruction.isEHPad())
      found.add("exceptions", function, "handles exceptions");
    if (isa<IndirectBrInst>(instruction))
      found.add("block-address", function, "has a computed goto");
    if (const auto *slot = dyn_cast<AllocaInst>(&instruction); slot && !slot->isStaticAlloca())
      found.add("dynamic-stack", function, "grows its stack as it runs");

    const auto *call = dyn_cast<CallBase>(&instruction);
    if (!call)
      return;
    tailCalls.note(*call);
    if (uses.note(*call))
      found.add("inline-assembly", function, "has inline assembly");
    if (isa<CallBrInst>(call))
      found.add("asm-goto", function, "has an asm goto");
    // `__builtin_setjmp` lacks the attribute.
    if (call->hasFnAttr(Attribute::ReturnsTwice) || call->getIntrinsicID() == Intrinsic::eh_sjlj_setjmp)
      found.add("returns-twice", function, "calls a function that returns twice");
    if (call->cannotMerge())
      addDelicate("unmergeable-call", function, "makes a call that must not be merged", found);
  }

  void findInSymbols(const Module &module) {
    SmallVector<GlobalValue *> marked;
    collectUsedGlobalVariables(module, marked, /*CompilerUsed=*/false);
    collectUsedGlobalVariables(module, marked, /*CompilerUsed=*/true);
    const SmallPtrSet<GlobalValue *, 8> used(from_range, marked);
    for (const GlobalValue &value : module.global_values()) {
      // The optimiser takes a local function's calls for all that there are, and rewrites it to suit them.
      if (value.hasLocalLinkage() && !isa<GlobalVariable>(value) && uses.isRuntimeRoutine(value))
        file.add("static-routine", value, "is static, and the compiler itself calls it");
      if (value.isDiscardableIfUnused() && !used.contains(&value) && uses.isNamedInAssembly(value))
        file.add("named-in-assembly", value, "is named in assembly, and not marked as used");
    }
    // Whether its value is read or folded into the code must not depend on a choice: it may be patched in the image.
    for (const GlobalVariable &variable : module.globals())
      if (isInNamedSection(variable) && variable.hasInitializer() &&
          (variable.hasLocalLinkage() || variable.isConstant()) && variable.getSection() != "llvm.metadata" &&
          isUsedByCode(variable))
        file.add("section-variable", variable, "is in a named section");
  }

  HiddenUses uses;
  TailCalls tailCalls;
};

} // namespace

extern "C" void irgym_findings(LLVMModuleRef module, Sink ofFile, Sink ofFunctions) {
  const Scan scan(*unwrap(module));
  for (const auto &[construct, reason] : scan.file.all) {
    ofFile(construct);
    ofFile(reason);
  }
  for (const auto &[function, found] : scan.functions)
    for (const auto &[construct, reason] : found.all) {
      ofFunctions(nameInPlan(*function));
      ofFunctions(construct);
      ofFunctions(reason);
    }
}
