// Target machines as `opt` makes them.
#include "pipeline/machine.h"

#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;
using namespace irgym;

const Target *irgym::findTarget(const Triple &triple, Sink error) {
  std::string ignored;
  const Target *target = TargetRegistry::lookupTarget(triple, ignored);
  if (!target)
    error("LLVM has no target for `" + triple.str() + "`");
  return target;
}

extern "C" {

TargetMachine *irgym_opt_machine(Slice name, Sink error) {
  Triple triple(name.text());
  const Target *target = findTarget(triple, error);
  if (!target)
    return nullptr;
  TargetOptions options;
  options.UseInitArray = true;
  options.DataSections = triple.hasDefaultDataSections();
  options.EmulatedTLS = triple.hasDefaultEmulatedTLS();
  options.EnableTLSDESC = triple.hasDefaultTLSDESC();
  return target->createTargetMachine(triple, "", "", options, std::nullopt, std::nullopt, CodeGenOptLevel::None);
}

void irgym_dispose_machine(TargetMachine *machine) { delete machine; }

// As clang does with IR input.
void irgym_retarget(TargetMachine *machine, LLVMModuleRef module) {
  unwrap(module)->setTargetTriple(machine->getTargetTriple());
  unwrap(module)->setDataLayout(machine->createDataLayout());
}
}
