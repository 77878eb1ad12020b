#include "facts/hidden_uses.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace irgym {
namespace {

void addWords(StringRef assembly, StringSet<> &words) {
  auto isLetter = [](char letter) { return isAlnum(letter) || letter == '_' || letter == '.' || !isASCII(letter); };
  while (!(assembly = assembly.drop_until(isLetter)).empty()) {
    const StringRef word = assembly.take_while(isLetter);
    words.insert(word);
    assembly = assembly.drop_front(word.size());
  }
}

} // namespace

HiddenUses::HiddenUses(const Module &module) : routines(module) {
  addWords(module.getModuleInlineAsm(), assemblyWords);
}

HiddenUses HiddenUses::ofAll(const Module &module) {
  HiddenUses uses(module);
  for (const Function &function : module)
    for (const Instruction &instruction : instructions(function))
      uses.note(instruction);
  return uses;
}

bool HiddenUses::note(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!call || !call->isInlineAsm())
    return false;
  addWords(cast<InlineAsm>(call->getCalledOperand())->getAsmString(), assemblyWords);
  return true;
}

bool HiddenUses::isRuntimeRoutine(const GlobalValue &value) const {
  const StringRef name = symbolOf(value);
  // Arm's own routines are often thin covers for these, and the stack protector reads a variable.
  return routines.getSupportedLibcallImpl(name) != RTLIB::Unsupported || name.starts_with("__aeabi_") ||
         is_contained({"memcpy", "memmove", "memset", "memcmp", "bcmp", "__stack_chk_guard"}, name);
}

bool HiddenUses::isNamedInAssembly(const GlobalValue &value) const { return isNamedInAssembly(value.getName()); }

bool HiddenUses::isNamedInAssembly(StringRef name) const {
  return assemblyWords.contains(GlobalValue::dropLLVMManglingEscape(name));
}

bool isInNamedSection(const GlobalValue &value) {
  const auto *variable = dyn_cast<GlobalVariable>(&value);
  return value.hasSection() || (variable && variable->hasImplicitSection());
}

StringRef symbolOf(const GlobalValue &value) { return GlobalValue::dropLLVMManglingEscape(value.getName()); }

} // namespace irgym
