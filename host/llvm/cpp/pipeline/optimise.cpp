// The choices that act on IR.
#include "ir/lifeline.h"
#include "pipeline/plan.h"
#include "facts/restraints.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar/GVN.h>

#include <random>

using namespace llvm;

namespace irgym {
namespace {

// Each distinct list of added function passes, parsed once.
using AddedPasses = StringMap<FunctionPassManager>;

// A place in the pipeline where each function runs the passes that it chose for that place.
struct Slot : PassInfoMixin<Slot> {
  Slot(const Plan &plan, StringRef kind, AddedPasses &added) : plan(&plan), kind(kind), added(&added) {}

  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    PreservedAnalyses preserved = PreservedAnalyses::all();
    for (StringRef text : plan->texts(&function, kind))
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

std::string withFreshGvn(StringRef pipeline) {
  std::string result;
  while (!pipeline.empty()) {
    StringRef name = pipeline.take_front(pipeline.find_first_of(",()"));
    result += name == "gvn" || name == "gvn<>" ? "fresh-gvn" : name;
    result += pipeline.substr(name.size(), 1);
    pipeline = pipeline.substr(name.size() + 1);
  }
  return result;
}

const Function *functionOf(const Any &unit) {
  if (auto *function = any_cast<const Function *>(&unit))
    return *function;
  if (auto *loop = any_cast<const Loop *>(&unit))
    return (*loop)->getHeader()->getParent();
  return nullptr;
}

// Runs `pipeline`, in which `slot-KIND` stands for each function's added passes of that kind.
Error runPipeline(Module &module, TargetMachine &target, StringRef pipeline, const Plan &plan, StringRef stage) {
  OptionSwitch options(plan, stage);
  if (Error error = options.check())
    return error;
  options.enter(nullptr);

  std::string skip = (stage + "-skip").str();
  PassInstrumentationCallbacks callbacks;
  OptNoneInstrumentation optNone(/*DebugLogging=*/false);
  optNone.registerCallbacks(callbacks);
  const Function *current = nullptr;
  callbacks.registerBeforeNonSkippedPassCallback([&](StringRef pass, const Any &unit) {
    if (StringRef name = callbacks.getPassNameForClassName(pass); !name.empty())
      enterPass(name);
    if (const Function *function = functionOf(unit); function != current)
      options.enter(current = function);
  });
  if (stage == "opt" && !plan.textsAnywhere(skip).empty())
    callbacks.registerShouldRunOptionalPassCallback([&](StringRef pass, const Any &unit) {
      return !plan.has(functionOf(unit), skip, callbacks.getPassNameForClassName(pass));
    });

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(&target, PipelineTuningOptions(), std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  AddedPasses added;
  const StringRef kinds[] = {"early", "mid", "late"};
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
  for (StringRef kind : kinds)
    for (StringRef text : plan.textsAnywhere(kind))
      if (!added.contains(text))
        if (Error error = builder.parsePassPipeline(added[text], withFreshGvn(text)))
          return error;

  ModulePassManager passes;
  if (Error error = builder.parsePassPipeline(passes, withFreshGvn(pipeline)))
    return error;
  passes.run(module, modules);
  enterPass("");
  std::string complaint;
  raw_string_ostream stream(complaint);
  if (verifyModule(module, &stream))
    return createStringError("the passes left invalid IR: " + complaint);
  return Error::success();
}

// Whether the source left it to the compiler to inline this call or not.
bool isOpenDecision(const CallBase &call, const Function &callee) {
  return !callee.isDeclaration() && !callee.isInterposable() && &callee != call.getFunction() &&
         !call.hasFnAttr(Attribute::NoInline) && !call.hasFnAttr(Attribute::AlwaysInline) &&
         !call.getFunction()->hasOptNone() && !call.isMustTailCall();
}

// A forced inline skips LLVM's legality checks, and would grow the stack in a loop that calls `alloca`.
bool canForce(const CallBase &call, const Function &callee) {
  const Function &caller = *call.getFunction();
  auto sameAttribute = [&](StringRef name) { return caller.getFnAttribute(name) == callee.getFnAttribute(name); };
  auto forbidsMoreBuiltins = [&](Attribute attribute) {
    return attribute.isStringAttribute() && attribute.getKindAsString().starts_with("no-builtin") &&
           !caller.hasFnAttribute(attribute.getKindAsString());
  };
  return sameAttribute("target-features") && sameAttribute("target-cpu") &&
         none_of(callee.getAttributes().getFnAttrs(), forbidsMoreBuiltins) &&
         AttributeFuncs::areInlineCompatible(caller, callee) &&
         caller.nullPointerIsDefined() == callee.nullPointerIsDefined() &&
         none_of(instructions(callee), [](const Instruction &instruction) {
           auto *slot = dyn_cast<AllocaInst>(&instruction);
           return slot && !slot->isStaticAlloca();
         });
}

void decideInlining(Module &module, const Plan &plan) {
  for (Function &caller : module)
    for (Instruction &instruction : instructions(caller)) {
      auto *call = dyn_cast<CallBase>(&instruction);
      Function *callee = call ? call->getCalledFunction() : nullptr;
      if (!callee || !isOpenDecision(*call, *callee))
        continue;
      bool inlineHere = plan.has(&caller, "inline-call", callee->getName());
      if (plan.has(&caller, "keep-call", callee->getName()) || (!inlineHere && plan.has(callee, "inline", "never")))
        call->addFnAttr(Attribute::NoInline);
      else if ((inlineHere || plan.has(callee, "inline", "always")) && canForce(*call, *callee))
        call->addFnAttr(Attribute::AlwaysInline);
    }
}

// Inline assembly may count on the frame pointer's register being free, and `-ffixed-r7` sets it aside.
bool mayOwnFrameRegister(const Function &function) {
  if (function.getFnAttribute("target-features").getValueAsString().contains("+reserve-"))
    return true;
  return any_of(instructions(function), [](const Instruction &instruction) {
    auto *call = dyn_cast<CallBase>(&instruction);
    return call && call->isInlineAsm();
  });
}

Error setAttribute(Function &function, StringRef text) {
  auto [name, value] = text.split('=');
  if ((name == "disable-tail-calls" && mayLoopByTailCalls(function)) ||
      (name == "frame-pointer" && mayOwnFrameRegister(function)))
    return Error::success();
  if (text == "nooutline" || text == "no-jump-tables=true" || text == "disable-tail-calls=true" ||
      text == "frame-pointer=all")
    function.addFnAttr(name, value);
  else if (text == "noredzone")
    function.addFnAttr(Attribute::NoRedZone);
  else if (text == "optsize")
    function.removeFnAttr(Attribute::MinSize);
  else
    return createStringError("a recipe cannot set the attribute " + text);
  return Error::success();
}

// Block layout and spill placement follow branch weights, which say nothing about size. Seed 0 makes all equal.
void setWeights(Function &function, unsigned seed) {
  std::minstd_rand random(seed * 7919 + 1);
  for (BasicBlock &block : function) {
    Instruction *end = block.getTerminator();
    if (!isa<BranchInst, SwitchInst>(end) || end->getNumSuccessors() < 2)
      continue;
    SmallVector<uint32_t> weights;
    for (unsigned successor = 0; successor < end->getNumSuccessors(); ++successor)
      weights.push_back(seed == 0 ? 16 : 16 + (random() >> 8) % (8u << seed % 4));
    end->setMetadata(LLVMContext::MD_prof, MDBuilder(function.getContext()).createBranchWeights(weights));
  }
}

} // namespace

Error optimize(Module &module, TargetMachine &target, StringRef pipeline, const Plan &plan) {
  decideInlining(module, plan);
  return runPipeline(module, target, pipeline, plan, "opt");
}

Error prepare(Module &module, TargetMachine &target, const Plan &plan) {
  if (!plan.textsAnywhere("late").empty())
    if (Error error = runPipeline(module, target, "function(slot-late),globaldce", plan, "llc"))
      return error;
  if (!plan.isEmpty())
    forbidOutlining(module);
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    for (StringRef text : plan.texts(&function, "attribute"))
      if (Error error = setAttribute(function, text))
        return error;
    if (auto seed = plan.number(function, "weights"))
      setWeights(function, *seed);
  }
  return Error::success();
}

} // namespace irgym
