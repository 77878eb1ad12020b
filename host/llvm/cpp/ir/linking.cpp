// Links a program's files so that their order loses no definition.
//
// LLVM's linker leaves out a discardable definition that nothing uses yet, though a later file may. Keeping them all
// would add dead code to most C++ programs. So the files are linked again if one that was left out proves to be needed.
#include "bindings.h"
#include "facts/hidden_uses.h"

#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;
using namespace irgym;

struct Linking {
  // What the files offer to others and may be left out. An `available_externally` body is only a copy.
  StringSet<> definitions, copies;
  // The static symbols that their own file's assembly names.
  StringSet<> statics;
  StringSet<> kept, keptForAssembly;
};

// A new linker walks the whole module for its types, so one serves all the files.
struct Joiner {
  explicit Joiner(Module &whole) : whole(whole), linker(whole) {}

  Module &whole;
  Linker linker;
};

namespace {

// The linker takes a definition of whatever is declared. It gives the result only the traits that both have.
void declare(Module &whole, const GlobalValue &value) {
  GlobalValue *declared = nullptr;
  if (auto *type = dyn_cast<FunctionType>(value.getValueType()))
    declared = Function::Create(type, GlobalValue::ExternalLinkage, value.getAddressSpace(), value.getName(), &whole);
  else
    declared =
        new GlobalVariable(whole, value.getValueType(), /*isConstant=*/true, GlobalValue::ExternalLinkage, nullptr,
                           value.getName(), nullptr, value.getThreadLocalMode(), value.getAddressSpace());
  declared->setUnnamedAddr(value.getUnnamedAddr());
}

} // namespace

extern "C" {

Linking *irgym_linking() { return new Linking; }

void irgym_dispose_linking(Linking *linking) { delete linking; }

Joiner *irgym_joiner(LLVMModuleRef whole) { return new Joiner(*unwrap(whole)); }

void irgym_dispose_joiner(Joiner *joiner) { delete joiner; }

void irgym_link(Linking *linking, Joiner *joiner, LLVMModuleRef sourceRef) {
  Module &whole = joiner->whole;
  std::unique_ptr<Module> source(unwrap(sourceRef));
  const HiddenUses uses = HiddenUses::ofAll(*source);
  SmallVector<GlobalValue *> used;
  for (GlobalValue &value : source->global_values()) {
    if (!value.isDiscardableIfUnused() || !value.hasName())
      continue;
    const StringRef name = value.getName();
    const bool isLocal = value.hasLocalLinkage();
    if (isLocal && !uses.isNamedInAssembly(value))
      continue;
    (isLocal                                 ? linking->statics
     : value.hasAvailableExternallyLinkage() ? linking->copies
                                             : linking->definitions)
        .insert(name);
    if (linking->keptForAssembly.contains(name) && !value.isDeclarationForLinker())
      used.push_back(&value);
    if (GlobalValue *present = whole.getNamedValue(name);
        !isLocal && linking->kept.contains(name) && (!present || present->hasLocalLinkage())) {
      // A static symbol gives way, as it would to the linker.
      if (present)
        present->setName(name + ".static");
      declare(whole, value);
    }
  }
  if (!used.empty())
    appendToCompilerUsed(*source, used);
  joiner->linker.linkInModule(std::move(source));
}

bool irgym_lost_definitions(Linking *linking, LLVMModuleRef ref) {
  if (linking->definitions.empty() && linking->copies.empty() && linking->statics.empty())
    return false;
  const Module &whole = *unwrap(ref);
  bool isLost = false;
  for (const GlobalValue &value : whole.global_values())
    if (const StringRef name = value.getName();
        (value.isDeclarationForLinker() && linking->definitions.contains(name)) ||
        (value.isDeclaration() && linking->copies.contains(name)))
      isLost |= linking->kept.insert(name).second;
  const HiddenUses uses = HiddenUses::ofAll(whole);
  for (const StringSet<> *names : {&linking->definitions, &linking->statics})
    for (const StringRef name : names->keys())
      if (uses.isNamedInAssembly(name) && !whole.getNamedValue(name))
        isLost |= linking->keptForAssembly.insert(name).second;
  return isLost;
}
}
