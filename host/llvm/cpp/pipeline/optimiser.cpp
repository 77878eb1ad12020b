#include "pipeline/optimiser.h"
#include "ir/lifeline.h"
#include "pipeline/advisor.h"
#include "pipeline/triggers.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DiagnosticInfo.h>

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

// Runs function passes on some functions only.
struct Where : PassInfoMixin<Where> {
  explicit Where(Optimiser::Filter isWanted) : isWanted(std::move(isWanted)) {}

  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    return isWanted(function) ? passes.run(function, analyses) : PreservedAnalyses::all();
  }

  // As a pass manager is: the passes inside decide for themselves about `optnone`.
  static bool isRequired() { return true; }

  Optimiser::Filter isWanted;
  FunctionPassManager passes;
};

OptimizationLevel levelOf(Passes passes) {
  const OptimizationLevel levels[] = {OptimizationLevel::O0, OptimizationLevel::O1, OptimizationLevel::O2,
                                      OptimizationLevel::O3, OptimizationLevel::Os, OptimizationLevel::Oz};
  return levels[passes - PASSES_O0];
}

} // namespace

void Analyses::fill(PassBuilder &builder) {
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(sccs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, sccs, modules);
}

void Analyses::clear() {
  loops.clear();
  functions.clear();
  sccs.clear();
  modules.clear();
}

Optimiser::Optimiser(TargetMachine *machine, const Tuning *tuning)
    : machine(machine), builder(machine, tuningOptions(tuning), std::nullopt, &callbacks) {
  optNone.registerCallbacks(callbacks);
  callbacks.registerBeforeNonSkippedPassCallback([this](StringRef className, const Any &) {
    // Adaptors and pass managers have no name of their own.
    if (const StringRef name = callbacks.getPassNameForClassName(className); !name.empty())
      enterPass(name);
    if (underAdvice && advised && className == "InlinerPass")
      provideAdvisor(*underAdvice, advised->modules);
  });
  callbacks.registerShouldRunOptionalPassCallback(writesOnlyHere);
  if (tuning && tuning->track_assignments)
    builder.registerPipelineStartEPCallback(
        [](ModulePassManager &passes, OptimizationLevel) { passes.addPass(AssignmentTrackingPass()); });
  kept.fill(builder);
}

Expected<ModulePassManager> Optimiser::build(Passes passes, StringRef text) {
  if (passes != PASSES_TEXT && passes != PASSES_ACTION)
    return builder.buildPerModuleDefaultPipeline(levelOf(passes));
  if (const Trigger trigger = passes == PASSES_ACTION ? bodyTriggerOf(text) : nullptr)
    return buildWhere(trigger, text.split('(').second.drop_back());
  ModulePassManager parsed;
  if (Error failure = builder.parsePassPipeline(parsed, text))
    return failure;
  return parsed;
}

Expected<ModulePassManager> Optimiser::buildWhere(Filter isWanted, StringRef text) {
  Where where(std::move(isWanted));
  if (Error failure = builder.parsePassPipeline(where.passes, text))
    return failure;
  ModulePassManager parsed;
  parsed.addPass(createModuleToFunctionPassAdaptor(std::move(where)));
  return parsed;
}

Expected<bool> Optimiser::run(Module &module, Expected<ModulePassManager> built) {
  if (!built)
    return built.takeError();
  underAdvice = isConsulting() ? &module : nullptr;
  if (underAdvice && !advised) {
    advised.emplace().fill(builder);
    registerAdvisor(advised->modules);
  }
  Analyses &analyses = underAdvice && advised ? *advised : kept;
  const bool changed = !built->run(module, analyses.modules).areAllPreserved();
  // Passes act differently when an analysis is already cached, so each run starts with none.
  analyses.clear();
  enterPass("");
  return changed;
}

Expected<std::string> Optimiser::print(Passes passes, StringRef text) {
  Expected<ModulePassManager> built = build(passes, text);
  if (!built)
    return built.takeError();
  std::string printed;
  raw_string_ostream stream(printed);
  built->printPipeline(stream, [&](StringRef className) {
    const StringRef name = callbacks.getPassNameForClassName(className);
    return name.empty() ? className : name;
  });
  return printed;
}

extern "C" {

Optimiser *irgym_optimiser(TargetMachine *machine, const Tuning *tuning) { return new Optimiser(machine, tuning); }

void irgym_dispose_optimiser(Optimiser *optimiser) { delete optimiser; }

bool irgym_as_module_passes(Optimiser *optimiser, Slice slice, Sink result) {
  const std::string text = slice.text().str();
  Expected<std::string> meaning = optimiser->print(PASSES_TEXT, text);
  if (!meaning) {
    result(toString(meaning.takeError()));
    return false;
  }
  // A module pass can follow only if the first pass is one too.
  if (!expectedToOptional(optimiser->print(PASSES_TEXT, text + ",no-op-module")))
    for (const std::string &wrapped : {"function(" + text + ")", "cgscc(" + text + ")", "function(loop(" + text + "))",
                                       "function(loop-mssa(" + text + "))"})
      if (expectedToOptional(optimiser->print(PASSES_TEXT, wrapped)) == *meaning) {
        result(wrapped);
        return true;
      }
  result(text);
  return true;
}

void irgym_pass_names(Sink sink) {
  std::string text;
  raw_string_ostream stream(text);
  PassBuilder().printPassNames(stream);
  sink(text);
}

void irgym_print_passes(Optimiser *optimiser, Passes passes, Slice text, Sink printed) {
  printed(expectedToOptional(optimiser->print(passes, text.text())).value_or(""));
}
}
