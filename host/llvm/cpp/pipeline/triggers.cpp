// Passes that act only on a construct that most modules lack. Several compute costly analyses before they look for it.
#include "pipeline/triggers.h"
#include "bindings.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;
using namespace irgym;

namespace {

bool declares(const Function &function, StringRef prefix) {
  return function.isIntrinsic() && function.getName().starts_with(prefix);
}

bool never(const Function &) { return false; }
bool assumes(const Function &f) { return declares(f, "llvm.assume"); }
bool constants(const Function &f) { return declares(f, "llvm.is.constant") || declares(f, "llvm.objectsize"); }
bool coroutines(const Function &f) { return declares(f, "llvm.coro.") || f.isPresplitCoroutine(); }
bool debugInfo(const Function &f) { return f.getSubprogram(); }
bool exceptions(const Function &f) { return f.hasPersonalityFn(); }
bool expects(const Function &f) { return declares(f, "llvm.expect"); }
bool garbageCollection(const Function &f) { return f.hasGC(); }
bool guards(const Function &f) { return declares(f, "llvm.experimental."); }
bool matrices(const Function &f) { return declares(f, "llvm.matrix."); }
bool profile(const Function &f) { return f.hasProfileData(/*IncludeSynthetic=*/true); }
bool squareRoots(const Function &f) { return f.getName().contains("sqrt"); }
bool typeTests(const Function &f) { return declares(f, "llvm.type."); }

bool entryHooks(const Function &function) {
  return any_of(function.getAttributes().getFnAttrs(), [](Attribute attribute) {
    return attribute.isStringAttribute() && attribute.getKindAsString().starts_with("instrument-function-");
  });
}

// x86 has neither a flat address space nor a prefetch distance.
bool notX86(const Function &function) { return !function.getParent()->getTargetTriple().isX86(); }

bool distributionHints(const Function &function) {
  return any_of(function, [](const BasicBlock &block) {
    return findOptionMDForLoopID(block.back().getMetadata(LLVMContext::MD_loop), "llvm.loop.distribute.enable");
  });
}

bool indirectCalls(const Function &function) {
  return any_of(instructions(function), [](const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    return call && !call->getCalledFunction();
  });
}

Trigger triggerOf(StringRef pipeline) {
  return StringSwitch<Trigger>(pipeline)
      // The last two act only on options of LLVM's command line.
      .Cases({"no-op-module", "forceattrs", "function(inject-tli-mappings)"}, never)
      .Cases({"function(infer-address-spaces)", "function(loop-data-prefetch)"}, notX86)
      .Case("function(loop-distribute)", distributionHints)
      .Case("function(partially-inline-libcalls)", squareRoots)
      .Case("function(alignment-from-assumptions)", assumes)
      .Case("function(lower-constant-intrinsics)", constants)
      .Cases({"coro-early", "coro-cleanup", "function(coro-elide)", "cgscc(coro-split)"}, coroutines)
      .Cases({"function(add-discriminators)", "function(redundant-dbg-inst-elim)"}, debugInfo)
      .Cases({"function(ee-instrument)", "function(ee-instrument<post-inline>)"}, entryHooks)
      .Case("function(lower-invoke)", exceptions)
      .Case("function(lower-expect)", expects)
      .Case("rewrite-statepoints-for-gc", garbageCollection)
      .Cases({"function(guard-widening)", "function(lower-guard-intrinsic)", "function(lower-widenable-condition)"},
             guards)
      .Case("function(lower-matrix-intrinsics)", matrices)
      .Cases({"function(pgo-memop-opt)", "function(loop-sink)"}, profile)
      .Case("globalsplit", typeTests)
      .Case("called-value-propagation", indirectCalls)
      .Default(nullptr);
}

bool lacksGlobalTrigger(const Module &module, StringRef pipeline) {
  auto lacks = [&](auto isTrigger) { return none_of(module.global_values(), isTrigger); };
  if (pipeline == "canonicalize-aliases")
    return module.alias_empty();
  if (pipeline == "cross-dso-cfi")
    return !module.getModuleFlag("Cross-DSO CFI");
  if (pipeline == "elim-avail-extern")
    return lacks([](const GlobalValue &global) { return global.hasAvailableExternallyLinkage(); });
  if (pipeline == "insert-gcov-profiling")
    return !module.getNamedMetadata("llvm.dbg.cu") && !module.getNamedMetadata("llvm.gcov");
  if (pipeline == "name-anon-globals")
    return lacks([](const GlobalValue &global) { return !global.hasName(); });
  return false;
}

} // namespace

extern "C" bool irgym_lacks_trigger(LLVMModuleRef module, Slice pipeline) {
  if (const Trigger trigger = bodyTriggerOf(pipeline.text()))
    return none_of(*unwrap(module), [&](const Function &it) { return !it.isDeclaration() && trigger(it); });
  const Trigger trigger = triggerOf(pipeline.text());
  return trigger ? none_of(*unwrap(module), trigger) : lacksGlobalTrigger(*unwrap(module), pipeline.text());
}
