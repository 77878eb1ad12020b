#include "facts/restraints.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace irgym {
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

// No pass of the middle end changes such a function, or moves code into or out of it.
bool isSealed(const Function &function) { return function.hasOptNone() || function.hasFnAttribute(Attribute::Naked); }

std::string whyDelicate(const Function &function, const HiddenUses &uses) {
  if (function.hasSection())
    return ("is in the section " + function.getSection()).str();
  if (uses.isRuntimeRoutine(function))
    return "is a routine that the compiler itself calls";
  if (!isOrdinary(function.getCallingConv()))
    return "has a calling convention of its own";
  if (function.hasPrefixData() || function.hasPrologueData() || function.hasGC())
    return "has data among its code";
  // Backwards, so that "interrupt" is named, and not the alignment that comes with it.
  for (const Attribute attribute : reverse(function.getAttributes().getFnAttrs()))
    if (!isOrdinary(attribute) && !attribute.hasAttribute(Attribute::Naked) &&
        !attribute.hasAttribute(Attribute::OptimizeNone))
      return "has the attribute " + attribute.getAsString();
  for (const Instruction &instruction : instructions(function))
    if (const auto *call = dyn_cast<CallBase>(&instruction); call && call->cannotMerge())
      return "makes a call that must not be merged";
  return "";
}

bool isUsedByCode(const Constant &constant) {
  return any_of(constant.users(), [](const User *user) {
    return isa<Instruction>(user) || (isa<ConstantExpr>(user) && isUsedByCode(*cast<Constant>(user)));
  });
}

void addWords(StringRef assembly, StringSet<> &words) {
  auto isLetter = [](char letter) { return isAlnum(letter) || letter == '_' || letter == '.' || !isASCII(letter); };
  while (!(assembly = assembly.drop_until(isLetter)).empty()) {
    const StringRef word = assembly.take_while(isLetter);
    words.insert(word);
    assembly = assembly.drop_front(word.size());
  }
}

StringRef symbolOf(const GlobalValue &value) { return GlobalValue::dropLLVMManglingEscape(value.getName()); }

Restraint restrain(Restraint::Extent extent, const GlobalValue &value, const Twine &why) {
  return {extent, (symbolOf(value) + " " + why).str()};
}

} // namespace

HiddenUses::HiddenUses(const Module &module) : routines(module) {
  addWords(module.getModuleInlineAsm(), assemblyWords);
  for (const Function &function : module)
    for (const Instruction &instruction : instructions(function))
      if (const auto *call = dyn_cast<CallBase>(&instruction); call && call->isInlineAsm())
        addWords(cast<InlineAsm>(call->getCalledOperand())->getAsmString(), assemblyWords);
}

bool HiddenUses::isRuntimeRoutine(const GlobalValue &value) const {
  const StringRef name = symbolOf(value);
  // Arm's own routines are often thin covers for these, and the stack protector reads a variable.
  return routines.getSupportedLibcallImpl(name) != RTLIB::Unsupported || name.starts_with("__aeabi_") ||
         is_contained({"memcpy", "memmove", "memset", "memcmp", "bcmp", "__stack_chk_guard"}, name);
}

bool HiddenUses::isNamedInAssembly(const GlobalValue &value) const { return assemblyWords.contains(symbolOf(value)); }

bool isInNamedSection(const GlobalValue &value) {
  const auto *variable = dyn_cast<GlobalVariable>(&value);
  return value.hasSection() || (variable && variable->hasImplicitSection());
}

std::string whySpecial(const Function &function, const HiddenUses &uses) {
  return isSealed(function) ? "is not to be optimised" : whyDelicate(function, uses);
}

bool mayLoopByTailCalls(const Function &start) {
  SmallSetVector<const Function *, 8> reached;
  reached.insert(&start);
  for (size_t next = 0; next < reached.size(); ++next)
    for (const Instruction &instruction : instructions(*reached[next])) {
      auto *call = dyn_cast<CallInst>(&instruction);
      if (!call || !call->isTailCall() || !call->getNextNode()->isTerminator())
        continue;
      const Function *callee = call->getCalledFunction();
      if (!callee || callee == &start)
        return true;
      reached.insert(callee);
    }
  return false;
}

void forbidOutlining(Module &module) {
  const HiddenUses uses(module);
  for (Function &function : module)
    if (!function.isDeclaration() && !whySpecial(function, uses).empty())
      function.addFnAttr("nooutline");
}

Restraint restraintOf(const Module &module) {
  const HiddenUses uses(module);
  // The optimiser takes a local function's calls for all that there are, and rewrites it to suit them.
  for (const GlobalValue &value : module.global_values())
    if (value.hasLocalLinkage() && !isa<GlobalVariable>(value) && uses.isRuntimeRoutine(value))
      return restrain(Restraint::Everything, value, "is static, and the compiler itself calls it");

  // Inlining carries code across the borders of functions, so sparing one function would not be enough.
  for (const Function &function : module)
    if (!function.isDeclarationForLinker())
      if (const std::string why = whyDelicate(function, uses); !why.empty())
        return restrain(Restraint::MiddleEnd, function, why);

  SmallVector<GlobalValue *> marked;
  collectUsedGlobalVariables(module, marked, /*CompilerUsed=*/false);
  collectUsedGlobalVariables(module, marked, /*CompilerUsed=*/true);
  const SmallPtrSet<GlobalValue *, 8> used(from_range, marked);
  for (const GlobalValue &value : module.global_values())
    if (value.isDiscardableIfUnused() && !used.contains(&value) && uses.isNamedInAssembly(value))
      return restrain(Restraint::MiddleEnd, value, "is named in assembly, and not marked as used");

  // Whether its value is read or folded into the code must not depend on a choice: it may be patched in the image.
  for (const GlobalVariable &variable : module.globals())
    if (isInNamedSection(variable) && variable.hasInitializer() &&
        (variable.hasLocalLinkage() || variable.isConstant()) && variable.getSection() != "llvm.metadata" &&
        isUsedByCode(variable))
      return restrain(Restraint::MiddleEnd, variable, "is in a named section");
  return {};
}

} // namespace irgym
