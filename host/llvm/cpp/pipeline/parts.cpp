// Lets a few functions of an optimised module be lowered without the rest, into the code that they have among the rest.
//
// So whatever the back end decides for the whole module is decided first, once. A part then reads only its own bodies.
#include "bindings.h"
#include "facts/contents.h"
#include "passes/registry.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Pass.h>
#include <llvm/PassInfo.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/IPO/FunctionImport.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;
using namespace irgym;

namespace {

// Only the target knows how it sets up the pass that gives variables one base address.
void mergeGlobals(Module &module, TargetMachine &machine) {
  struct Collector : legacy::PassManagerBase {
    void add(Pass *pass) override { passes.emplace_back(pass); }
    std::vector<std::unique_ptr<Pass>> passes;
  };
  raw_null_ostream nowhere;
  Collector collector;
  machine.addPassesToEmitFile(collector, nowhere, nullptr, CodeGenFileType::Null);
  for (const std::unique_ptr<Pass> &pass : collector.passes)
    if (const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
        info && info->getPassArgument() == "global-merge")
      pass->doInitialization(module);
  // The printer refers to the context of an earlier pass.
  while (!collector.passes.empty())
    collector.passes.pop_back();
}

Body describe(const Function &function, Contents &contents) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> backEdges;
  FindFunctionBackedges(function, backEdges);
  auto switches = [](const BasicBlock &block) { return isa<SwitchInst>(block.getTerminator()); };
  return {contents.ofBody(function), function.getInstructionCount(), function.size() > 1, !backEdges.empty(),
          any_of(function, switches)};
}

// Nothing is left to lower but the named functions, and the variables that they use.
Error keepOnly(Module &module, const StringSet<> &names) {
  SmallVector<GlobalValue *> kept;
  for (Function &function : module)
    if (names.contains(function.getName()))
      kept.push_back(&function);
    else if (!function.isDeclaration())
      convertToDeclaration(function);
  if (Error failure = module.materializeAll())
    return failure;
  for (GlobalAlias &alias : make_early_inc_range(module.aliases()))
    if (isa_and_present<Function>(alias.getAliaseeObject()) && !convertToDeclaration(alias))
      alias.eraseFromParent();
  for (GlobalIFunc &resolved : make_early_inc_range(module.ifuncs()))
    if (!convertToDeclaration(resolved))
      resolved.eraseFromParent();
  for (GlobalValue &global :
       make_early_inc_range(concat<GlobalValue>(module.aliases(), module.globals(), module.functions()))) {
    global.removeDeadConstantUsers();
    if (global.use_empty() && !names.contains(global.getName()))
      global.eraseFromParent();
  }
  appendToCompilerUsed(module, kept);
  return Error::success();
}

} // namespace

extern "C" {

void irgym_ready_for_parts(TargetMachine *machine, LLVMModuleRef reference, Slice plan, Sink names, Sink bodies) {
  Module &module = *unwrap(reference);
  StripDebugInfo(module);
  editIr(IrEdit::BeforeLowering, module, Plan(plan.text()));
  dropClaimsOfLink(module);
  mergeGlobals(module, *machine);
  Contents contents;
  for (const Function &function : module)
    if (!function.isDeclarationForLinker() && !nameInPlan(function).empty()) {
      const Body body = describe(function, contents);
      names(function.getName());
      bodies.send(&body, 1);
    }
}

LLVMModuleRef irgym_parse_part(LLVMContextRef context, Slice names, Slice bytes, Sink error) {
  auto module = getLazyBitcodeModule(MemoryBufferRef(bytes.text(), "part"), *unwrap(context));
  Error failure = module ? keepOnly(**module, StringSet<>(from_range, names.names())) : module.takeError();
  if (!failure)
    return wrap(module->release());
  error(toString(std::move(failure)));
  return nullptr;
}
}
