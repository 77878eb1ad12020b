// LLVM's pass builder and analysis managers. Making them costs more than a typical pass, so they are kept.
#pragma once

#include "bindings.h"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>

struct Analyses {
  void fill(llvm::PassBuilder &builder);
  void clear();

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager sccs;
  llvm::ModuleAnalysisManager modules;
};

struct Optimiser {
  Optimiser(TargetMachine *machine, const Tuning *tuning);

  using Filter = std::function<bool(const llvm::Function &)>;

  llvm::Expected<llvm::ModulePassManager> build(Passes passes, llvm::StringRef text);
  // `text` is function passes.
  llvm::Expected<llvm::ModulePassManager> buildWhere(Filter isWanted, llvm::StringRef text);
  // Says whether the passes claim to have changed the module.
  llvm::Expected<bool> run(llvm::Module &module, llvm::Expected<llvm::ModulePassManager> built);
  // How LLVM understands them. Some passes print without their parameters.
  llvm::Expected<std::string> print(Passes passes, llvm::StringRef text);

  TargetMachine *machine;
  llvm::PassInstrumentationCallbacks callbacks;
  llvm::OptNoneInstrumentation optNone{/*DebugLogging=*/false};
  llvm::PassBuilder builder;
  Analyses kept;
  // Made when an advisor is first asked.
  std::optional<Analyses> advised;
  // The module of an advised run that is under way.
  llvm::Module *underAdvice = nullptr;
};
