// Runs IR passes, with the options, skips and added passes that a plan has for each function.
#include "passes/registry.h"
#include "pipeline/optimiser.h"
#include "pipeline/option_switch.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Scalar/GVN.h>

using namespace llvm;
using namespace irgym;

namespace {

// Each distinct list of added function passes, parsed once.
using AddedPasses = StringMap<FunctionPassManager>;

// A place in the pipeline where each function runs the passes that it chose for that place.
struct Slot : PassInfoMixin<Slot> {
  Slot(const Plan &plan, StringRef kind, AddedPasses &added) : plan(&plan), kind(kind), added(&added) {}

  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    PreservedAnalyses preserved = PreservedAnalyses::all();
    for (const StringRef text : plan->texts(&function, kind))
      preserved.intersect((*added)[text].run(function, analyses));
    return preserved;
  }

  const Plan *plan;
  StringRef kind;
  AddedPasses *added;
};

// Under `-enable-pre=0`, gvn notes edges to split and keeps the list. The next function that has PRE would split them,
// though they belong to another function and may be gone. So no two functions share an instance of the pass.
struct FreshGvn : PassInfoMixin<FreshGvn> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    FunctionPassManager passes;
    passes.addPass(GVNPass());
    return passes.run(function, analyses);
  }
};

const Function *functionOf(const Any &unit) {
  if (auto *function = any_cast<const Function *>(&unit))
    return *function;
  if (auto *loop = any_cast<const Loop *>(&unit))
    return (*loop)->getHeader()->getParent();
  return nullptr;
}

// Teaches the builder `fresh-gvn`, and `slot-KIND` for each function's added passes of that kind.
Error addSlots(PassBuilder &builder, const Plan &plan, AddedPasses &added) {
  static constexpr StringRef kinds[] = {"early", "mid", "late"};
  builder.registerPipelineParsingCallback(
      [&](StringRef name, FunctionPassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (name == "fresh-gvn") {
          passes.addPass(FreshGvn());
          return true;
        }
        const StringRef *kind = name.consume_front("slot-") ? find(kinds, name) : std::end(kinds);
        if (kind != std::end(kinds))
          passes.addPass(Slot(plan, *kind, added));
        return kind != std::end(kinds);
      });
  for (const StringRef kind : kinds)
    for (const StringRef text : plan.textsAnywhere(kind))
      if (!added.contains(text))
        if (Error error = builder.parsePassPipeline(added[text], text))
          return error;
  return Error::success();
}

Outcome fail(Error failure, Sink error) {
  error(toString(std::move(failure)));
  return OUTCOME_FAILED;
}

Outcome run(Optimiser &optimiser, Module &module, Passes passes, StringRef text, bool &changed, Sink error) {
  Error failure = optimiser.run(module, optimiser.build(passes, text)).moveInto(changed);
  return failure ? fail(std::move(failure), error) : OUTCOME_DONE;
}

// `stage` is the kind of the options to hold, `opt` or `llc`.
Outcome steer(TargetMachine *machine, Module &module, StringRef text, const Plan &plan, StringRef stage, bool &changed,
              Sink error) {
  OptionSwitch options(plan, stage);
  if (Error failure = options.check())
    return fail(std::move(failure), error);
  options.enter(nullptr);

  // A builder and its analyses read options as they are made, so a kept one would not do.
  Optimiser optimiser(machine, nullptr);
  PassInstrumentationCallbacks &callbacks = optimiser.callbacks;
  const Function *current = nullptr;
  callbacks.registerBeforeNonSkippedPassCallback([&](StringRef, const Any &unit) {
    if (const Function *function = functionOf(unit); function != current)
      options.enter(current = function);
  });
  if (stage == "opt" && plan.uses("opt-skip"))
    callbacks.registerShouldRunOptionalPassCallback([&](StringRef pass, const Any &unit) {
      return !plan.has(functionOf(unit), "opt-skip", callbacks.getPassNameForClassName(pass));
    });
  AddedPasses added;
  if (Error failure = addSlots(optimiser.builder, plan, added))
    return fail(std::move(failure), error);
  if (const Outcome outcome = run(optimiser, module, PASSES_TEXT, text, changed, error); outcome != OUTCOME_DONE)
    return outcome;

  std::string complaint;
  raw_string_ostream stream(complaint);
  if (!verifyModule(module, &stream))
    return OUTCOME_DONE;
  error("the passes left invalid IR: " + complaint);
  return OUTCOME_REFUSED;
}

} // namespace

extern "C" Outcome irgym_run_late_passes(TargetMachine *machine, LLVMModuleRef module, Slice words, Sink error) {
  const Plan plan(words.text());
  bool changed = false;
  if (!plan.uses("late"))
    return OUTCOME_DONE;
  return steer(machine, *unwrap(module), "function(slot-late),globaldce", plan, "llc", changed, error);
}

extern "C" Outcome irgym_optimise(Optimiser *optimiser, LLVMModuleRef module, Passes passes, Slice text, Slice words,
                                  bool *changed, Sink error) {
  const Plan plan(words.text());
  if (plan.isEmpty())
    return run(*optimiser, *unwrap(module), passes, text.text(), *changed, error);
  editIr(IrEdit::BeforeOptimising, *unwrap(module), plan);
  return steer(optimiser->machine, *unwrap(module), text.text(), plan, "opt", *changed, error);
}

extern "C" Outcome irgym_optimise_only(Optimiser *optimiser, LLVMModuleRef module, Slice names, Slice text,
                                       bool *changed, Sink error) {
  StringSet<> wanted;
  wanted.insert_range(names.names());
  auto isWanted = [&](const Function &function) { return wanted.contains(function.getName()); };
  Error failure = optimiser->run(*unwrap(module), optimiser->buildWhere(isWanted, text.text())).moveInto(*changed);
  return failure ? fail(std::move(failure), error) : OUTCOME_DONE;
}
