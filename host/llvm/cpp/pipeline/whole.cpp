// A whole program: which of its symbols stay visible to the link.
#include "bindings.h"
#include "facts/hidden_uses.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/IPO/Internalize.h>

using namespace llvm;
using namespace irgym;

namespace {

// The stand-in for a symbol that no link refers to. The tuner has the same name.
constexpr StringLiteral UnusedStandIn = "__irgym_unused_symbol";

bool isOffered(const GlobalValue &value) {
  return !value.isDeclarationForLinker() && !value.hasLocalLinkage() && !value.getName().starts_with("llvm.");
}

class Needs {
public:
  explicit Needs(const Module &module)
      : uses(module), library(module.getTargetTriple()), isHosted(any_of(module, [](const Function &function) {
          return !function.isDeclaration() && !function.hasFnAttribute("no-builtins");
        })) {
    for (const Function &function : module)
      for (const Instruction &instruction : instructions(function))
        uses.note(instruction);
  }

  bool include(const GlobalValue &value) const {
    const StringRef name = symbolOf(value);
    // The optimiser turns one library call into another, such as `printf` into `puts`.
    if (LibFunc known = NotLibFunc; isHosted && value.getValueType()->isFunctionTy() && library.getLibFunc(name, known))
      return true;
    // A linker script or `__start_` reaches a section's contents, and another object may override a weak symbol.
    return isInNamedSection(value) || value.isInterposable() || uses.isRuntimeRoutine(value) ||
           uses.isNamedInAssembly(value) || name.starts_with("__wrap_");
  }

private:
  HiddenUses uses;
  TargetLibraryInfoImpl library;
  bool isHosted;
};

// A module may ask for `__real_x`, which is `x` once linked.
StringSet<> wrappedSymbols(const Module &module, ArrayRef<StringRef> given) {
  StringSet<> wrapped(from_range, given);
  for (const GlobalValue &value : module.global_values())
    if (StringRef name = symbolOf(value); name.consume_front("__wrap_") || name.consume_front("__real_"))
      wrapped.insert(name);
  return wrapped;
}

// Compiled file by file, a function that has a section would have stayed in it.
void keepCodeInItsSection(Module &module) {
  for (Function &callee : module)
    if (isOffered(callee) && callee.hasSection() && !callee.hasFnAttribute(Attribute::AlwaysInline))
      for (User *user : callee.users())
        if (auto *call = dyn_cast<CallBase>(user);
            call && call->getCalledOperand() == &callee && call->getFunction()->getSection() != callee.getSection())
          call->setIsNoInline();
}

// What a link can tell of a symbol without looking into it.
struct StandIn {
  std::string name;
  bool isFunction = true;
  GlobalValue::ThreadLocalMode threadLocal = GlobalValue::NotThreadLocal;
  GlobalValue::VisibilityTypes visibility = GlobalValue::DefaultVisibility;
};

void define(Module &module, const StandIn &standIn, const Function *model) {
  if (GlobalValue *survivor = module.getNamedValue(standIn.name)) {
    if (!survivor->hasLocalLinkage())
      return;
    survivor->setName(standIn.name + ".hidden");
  }
  LLVMContext &context = module.getContext();
  GlobalValue *value = nullptr;
  if (standIn.isFunction) {
    auto *function = Function::Create(FunctionType::get(Type::getVoidTy(context), /*isVarArg=*/false),
                                      GlobalValue::ExternalLinkage, standIn.name, module);
    function->setDoesNotThrow();
    for (const StringRef name : {"target-cpu", "target-features"})
      if (model && model->hasFnAttribute(name))
        function->addFnAttr(model->getFnAttribute(name));
    ReturnInst::Create(context, BasicBlock::Create(context, "", function));
    value = function;
  } else {
    Type *word = Type::getInt64Ty(context);
    auto *variable = new GlobalVariable(module, word, /*isConstant=*/false, GlobalValue::ExternalLinkage,
                                        Constant::getNullValue(word), standIn.name, nullptr, standIn.threadLocal);
    // The widest access that a relocation may scale by.
    variable->setAlignment(Align(16));
    value = variable;
  }
  value->setVisibility(standIn.visibility);
}

} // namespace

struct Hidden {
  std::vector<StandIn> standIns{{UnusedStandIn.str()}};
  std::vector<std::string> weakened;
};

extern "C" {

void irgym_needed_symbols(LLVMModuleRef reference, Sink names) {
  const Module &module = *unwrap(reference);
  const Needs needs(module);
  const StringSet<> wrapped = wrappedSymbols(module, {});
  for (const GlobalValue &value : module.global_values())
    if (isOffered(value) && (needs.include(value) || wrapped.contains(symbolOf(value))))
      names(symbolOf(value));
}

Hidden *irgym_hide_symbols(LLVMModuleRef reference, Slice exportedNames, Slice wrappedNames) {
  Module &module = *unwrap(reference);
  const Needs needs(module);
  const StringSet<> exports(from_range, exportedNames.names()), wrapped = wrappedSymbols(module, wrappedNames.names());
  auto stays = [&](const GlobalValue &value) {
    const StringRef name = symbolOf(value);
    return exports.empty() || exports.contains(name) || wrapped.contains(name) || needs.include(value);
  };

  auto *hidden = new Hidden;
  for (GlobalValue &value : module.global_values()) {
    if (!isOffered(value))
      continue;
    if (!stays(value))
      hidden->standIns.push_back({value.getName().str(), value.getValueType()->isFunctionTy(),
                                  value.getThreadLocalMode(), value.getVisibility()});
    // The optimiser draws no conclusion from the body of a weak function.
    if (value.hasExternalLinkage() && wrapped.contains(symbolOf(value))) {
      value.setLinkage(GlobalValue::WeakAnyLinkage);
      hidden->weakened.push_back(value.getName().str());
    }
  }
  keepCodeInItsSection(module);
  internalizeModule(module, stays);
  return hidden;
}

void irgym_finish_whole(LLVMModuleRef reference, Hidden *given, bool withStandIns) {
  Module &module = *unwrap(reference);
  const std::unique_ptr<Hidden> hidden(given);
  for (const std::string &name : hidden->weakened)
    if (GlobalValue *value = module.getNamedValue(name))
      value->setLinkage(GlobalValue::ExternalLinkage);
  if (withStandIns) {
    const auto model = find_if(module, [](const Function &function) { return !function.isDeclaration(); });
    const Function *example = model == module.end() ? nullptr : &*model;
    for (const StandIn &standIn : hidden->standIns)
      define(module, standIn, example);
  }
}
}
