// The choices that act on IR.
#include "shim.h"
#include "tune.h"

#include <llvm/ADT/SetVector.h>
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

namespace irgym::tune {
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

// gvn-sink numbers an instruction by its users in the order of their addresses, so no two runs need agree. Here it sees
// each value that has several users through one `freeze`, which it does not look past.
struct StableSink : PassInfoMixin<StableSink> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    SmallVector<Instruction *> shared, screens;
    for (Instruction &value : instructions(function)) {
      if (!value.hasNUsesOrMore(2) || isa<AllocaInst>(value))
        continue;
      if (value.isTerminator() || value.getType()->isTokenTy() || !value.getInsertionPointAfterDef())
        return PreservedAnalyses::all();
      shared.push_back(&value);
    }
    for (Instruction *value : shared) {
      auto *screen = new FreezeInst(value, "", *value->getInsertionPointAfterDef());
      value->replaceUsesWithIf(screen, [&](Use &use) { return use.getUser() != screen; });
      screens.push_back(screen);
    }
    GVNSinkPass().run(function, analyses);
    for (Instruction *screen : screens) {
      screen->replaceAllUsesWith(screen->getOperand(0));
      screen->eraseFromParent();
    }
    return PreservedAnalyses::none();
  }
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
        if (name == "stable-gvn-sink") {
          passes.addPass(StableSink());
          return true;
        }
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
  return sameAttribute("target-features") && sameAttribute("target-cpu") &&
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

// Whether tail calls may lead back to the function, so that it would run out of stack without them.
bool mayLoopByTailCalls(const Function &start) {
  SmallSetVector<const Function *, 8> reached;
  reached.insert(&start);
  for (size_t next = 0; next < reached.size(); ++next)
    for (const Instruction &instruction : instructions(*reached[next])) {
      auto *call = dyn_cast<CallInst>(&instruction);
      if (!call || !call->isTailCall() || !call->getNextNode()->isTerminator())
        continue;
      const Function *callee = call->getCalledFunction();
      if (!callee || callee == &start)
        return true;
      reached.insert(callee);
    }
  return false;
}

// Inline assembly may count on the frame pointer's register being free.
bool hasInlineAssembly(const Function &function) {
  return any_of(instructions(function), [](const Instruction &instruction) {
    auto *call = dyn_cast<CallBase>(&instruction);
    return call && call->isInlineAsm();
  });
}

Error setAttribute(Function &function, StringRef text) {
  auto [name, value] = text.split('=');
  if ((name == "disable-tail-calls" && mayLoopByTailCalls(function)) ||
      (name == "frame-pointer" && hasInlineAssembly(function)))
    return Error::success();
  if (text == "nooutline" || name == "tune-cpu" || text == "no-jump-tables=true" || text == "disable-tail-calls=true" ||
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

// Only a function whose every call is in sight has a convention that nobody else can observe.
void setConvention(Function &function, CallingConv::ID convention) {
  auto isPlainCall = [&](const Use &use) {
    auto *call = dyn_cast<CallInst>(use.getUser());
    return call && call->isCallee(&use) && !call->isMustTailCall() &&
           call->getFunctionType() == function.getFunctionType();
  };
  auto isSpecial = [](const Instruction &instruction) {
    auto *call = dyn_cast<CallBase>(&instruction);
    return call && (call->isMustTailCall() || call->isInlineAsm() || call->hasFnAttr(Attribute::ReturnsTwice));
  };
  if (function.getCallingConv() != CallingConv::Fast || !function.hasLocalLinkage() || function.isVarArg() ||
      !function.doesNotThrow() || !all_of(function.uses(), isPlainCall) || any_of(instructions(function), isSpecial))
    return;
  function.setCallingConv(convention);
  for (User *user : function.users())
    cast<CallInst>(user)->setCallingConv(convention);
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
  bool isX8664 = module.getTargetTriple().getArch() == Triple::x86_64;
  for (Function &function : module) {
    if (function.isDeclaration() || function.hasOptNone() || function.hasFnAttribute(Attribute::Naked))
      continue;
    for (StringRef text : plan.texts(&function, "attribute"))
      if (Error error = setAttribute(function, text))
        return error;
    if (auto seed = plan.number(function, "weights"))
      setWeights(function, *seed);
    if (isX8664 && plan.has(&function, "convention", "preserve_none"))
      setConvention(function, CallingConv::PreserveNone);
    else if (isX8664 && plan.has(&function, "convention", "preserve_most"))
      setConvention(function, CallingConv::PreserveMost);
  }
  return Error::success();
}

} // namespace irgym::tune
