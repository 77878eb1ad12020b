// Runs pipelines. Building LLVM's pass and analysis managers costs more than a typical pass, so they are kept.
#include "bindings.h"
#include "ir/lifeline.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;
using namespace irgym;

namespace {

PipelineTuningOptions tuningOptions(const Tuning *tuning) {
  PipelineTuningOptions options;
  if (tuning) {
    options.LoopUnrolling = options.LoopInterleaving = tuning->unroll_loops;
    options.LoopVectorization = tuning->vectorize_loops;
    options.SLPVectorization = tuning->vectorize_slp;
  }
  return options;
}

// gcov's pass writes into the current folder, which is a scratch one, unless `--coverage` gave the module a path.
bool writesOnlyHere(StringRef className, Any unit) {
  auto *module = className == "GCOVProfilerPass" ? any_cast<const Module *>(&unit) : nullptr;
  if (!module || !(*module)->getNamedMetadata("llvm.gcov"))
    return true;
  (*module)->getContext().diagnose(DiagnosticInfoGeneric(
      "insert-gcov-profiling was skipped, since it would write to the path that --coverage put in the module",
      DS_Warning));
  return false;
}

} // namespace

struct Optimiser {
  PassInstrumentationCallbacks callbacks;
  OptNoneInstrumentation optNone{/*DebugLogging=*/false};
  PassBuilder builder;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager sccs;
  ModuleAnalysisManager modules;

  Optimiser(TargetMachine *machine, const Tuning *tuning)
      : builder(machine, tuningOptions(tuning), std::nullopt, &callbacks) {
    optNone.registerCallbacks(callbacks);
    callbacks.registerBeforeNonSkippedPassCallback([this](StringRef className, const Any &) {
      // Adaptors and pass managers have no name of their own.
      if (StringRef name = callbacks.getPassNameForClassName(className); !name.empty())
        enterPass(name);
    });
    callbacks.registerShouldRunOptionalPassCallback(writesOnlyHere);
    if (tuning && tuning->track_assignments)
      builder.registerPipelineStartEPCallback(
          [](ModulePassManager &passes, OptimizationLevel) { passes.addPass(AssignmentTrackingPass()); });
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(sccs);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, sccs, modules);
  }

  // Says whether the passes claim to have changed the module.
  bool run(ModulePassManager &passes, Module &module) {
    bool changed = !passes.run(module, modules).areAllPreserved();
    // Passes act differently when an analysis is already cached, so each run starts with none.
    loops.clear();
    functions.clear();
    sccs.clear();
    modules.clear();
    enterPass("");
    return changed;
  }

  std::string print(ModulePassManager passes) {
    std::string text;
    raw_string_ostream stream(text);
    passes.printPipeline(stream, [&](StringRef className) {
      StringRef name = callbacks.getPassNameForClassName(className);
      return name.empty() ? className : name;
    });
    return text;
  }

  // How LLVM understands the text. Some passes print without their parameters, so this is only good for comparing.
  Expected<std::string> reading(StringRef text) {
    ModulePassManager passes;
    if (Error failure = builder.parsePassPipeline(passes, text))
      return failure;
    return print(std::move(passes));
  }

  ModulePassManager clangPipeline(char level) {
    return builder.buildPerModuleDefaultPipeline(level == 'z'   ? OptimizationLevel::Oz
                                                 : level == '3' ? OptimizationLevel::O3
                                                                : OptimizationLevel::O0);
  }
};

extern "C" {

// Without `tuning` the pipelines are `opt`'s. `machine` may be null.
Optimiser *irgym_optimiser(TargetMachine *machine, const Tuning *tuning) { return new Optimiser(machine, tuning); }

void irgym_dispose_optimiser(Optimiser *optimiser) { delete optimiser; }

bool irgym_run_passes(Optimiser *optimiser, LLVMModuleRef module, Slice text, Sink error) {
  ModulePassManager passes;
  if (Error failure = optimiser->builder.parsePassPipeline(passes, text.text())) {
    error(toString(std::move(failure)));
    return false;
  }
  return optimiser->run(passes, *unwrap(module));
}

bool irgym_run_level(Optimiser *optimiser, LLVMModuleRef module, char level) {
  ModulePassManager passes = optimiser->clangPipeline(level);
  return optimiser->run(passes, *unwrap(module));
}

// The result is the error if the text is invalid.
bool irgym_as_module_passes(Optimiser *optimiser, Slice slice, Sink result) {
  std::string text = slice.text().str();
  Expected<std::string> meaning = optimiser->reading(text);
  if (!meaning) {
    result(toString(meaning.takeError()));
    return false;
  }
  // A module pass can follow only if the first pass is one too.
  if (!expectedToOptional(optimiser->reading(text + ",no-op-module")))
    for (const std::string &wrapped : {"function(" + text + ")", "cgscc(" + text + ")", "function(loop(" + text + "))",
                                       "function(loop-mssa(" + text + "))"})
      if (expectedToOptional(optimiser->reading(wrapped)) == *meaning) {
        result(wrapped);
        return true;
      }
  result(text);
  return true;
}

void irgym_reading(Optimiser *optimiser, Slice text, Sink printed) {
  printed(expectedToOptional(optimiser->reading(text.text())).value_or(""));
}

void irgym_print_level(Optimiser *optimiser, char level, Sink sink) {
  sink(optimiser->print(optimiser->clangPipeline(level)));
}
}
