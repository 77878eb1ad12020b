// A module's code as text that is the same wherever its source lay.
#include "bindings.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/StructuralHash.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace {

void dropDebugFlags(Module &module) {
  NamedMDNode *flags = module.getModuleFlagsMetadata();
  if (!flags)
    return;
  const SmallVector<MDNode *> all(flags->operands());
  flags->clearOperands();
  for (MDNode *flag : all) {
    const StringRef name = cast<MDString>(flag->getOperand(1))->getString();
    if (!name.contains_insensitive("debug") && !name.contains_insensitive("dwarf"))
      flags->addOperand(flag);
  }
}

void describeCode(const Module &module, raw_ostream &code, raw_ostream &strings) {
  const std::unique_ptr<Module> copy = CloneModule(module);
  StripDebugInfo(*copy);
  dropDebugFlags(*copy);
  copy->setModuleIdentifier("");
  copy->setSourceFileName("");
  for (const StringRef name : {"llvm.ident", "llvm.commandline"})
    if (NamedMDNode *note = copy->getNamedMetadata(name))
      copy->eraseNamedMetadata(note);
  for (Function &function : *copy)
    for (Instruction &instruction : instructions(function))
      instruction.setMetadata("srcloc", nullptr);
  // `__FILE__` puts paths into string literals.
  for (GlobalVariable &variable : copy->globals()) {
    if (!variable.hasPrivateLinkage() || !variable.isConstant())
      continue;
    if (const auto *text = dyn_cast<ConstantDataArray>(variable.getInitializer()); text && text->isCString()) {
      strings << text->getAsString();
      variable.replaceInitializer(ConstantDataArray::getString(copy->getContext(), ""));
    }
  }
  copy->print(code, nullptr);
}

} // namespace

extern "C" uint64_t irgym_identity(LLVMModuleRef module, Sink code, Sink strings) {
  std::string codeText, stringsText;
  raw_string_ostream codeStream(codeText), stringsStream(stringsText);
  describeCode(*unwrap(module), codeStream, stringsStream);
  code(codeText);
  strings(stringsText);
  return StructuralHash(*unwrap(module), /*DetailedHash=*/true);
}
