// LLVM's code generator, with the options and passes that a plan has for each function.
#include "bindings.h"
#include "facts/footprints.h"
#include "facts/steps.h"
#include "guards/audit.h"
#include "passes/registry.h"
#include "pipeline/option_switch.h"
#include "pipeline/stack_usage.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/RuntimeLibcallInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/PassInfo.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;
using namespace irgym;

namespace {

// Tells the passes that follow which function they are about to see.
struct Notify : FunctionPass {
  static inline char ID;
  explicit Notify(std::function<void(Function &)> action) : FunctionPass(ID), action(std::move(action)) {}
  void getAnalysisUsage(AnalysisUsage &usage) const override { usage.setPreservesAll(); }
  bool runOnFunction(Function &function) override {
    action(function);
    return false;
  }
  std::function<void(Function &)> action;
};

// Receives the target's passes one by one, which is the only way to put others between them.
class Pipeline : public legacy::PassManager, public OptPassGate {
public:
  Pipeline(const Lowering &job, const Triple &triple, const Plan &plan, OptionSwitch &options, Footprints &footprints)
      : job(job), triple(triple), plan(plan), options(options), footprints(footprints) {}

  void add(Pass *pass) override {
    if (job.wants_frames && pass->getPassName() == "Free MachineFunction")
      PassManager::add(createFrameRecorder(job.framed, job.frames));
    if (!job.is_tuned && !job.wants_prices) {
      PassManager::add(pass);
      return;
    }
    const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
    const StringRef name = info ? info->getPassArgument() : "";
    const std::string title = pass->getPassName().str();
    names[title] = name;
    seen.insert(name);
    llvmOutlines |= name == "machine-outliner";
    if (job.is_part && (name == "machine-outliner" || name == "global-merge")) {
      delete pass;
      return;
    }

    followFunctions(*pass);
    addOwn(BackEndPass::Before, name);
    if (name == "machine-outliner")
      notify([this](Function &) { options.enter(nullptr); });
    if (title == "Free MachineFunction") {
      // Only the search of an image takes that choice, and it starts with it.
      if (job.wants_prices)
        PassManager::add(createFootprintRecorder(footprints, /*isLinked=*/plan.uses("outline")));
      if (job.is_tuned && !job.is_part && triple.isRISCV())
        PassManager::add(createRiscvTailCallAuditPass(complaint));
    }

    PassManager::add(pass);

    // Once where registers have been given out, and once where the last of irgym's own passes has run.
    if (job.is_scrutinised && (name == "virtregrewriter" || name == "livedebugvalues"))
      PassManager::add(createVerifierPass(complaint));
    if (info && info->getNormalCtor() && is_contained(plan.textsAnywhere("llc-repeat"), name)) {
      notify([this](Function &) { repeating = true; });
      PassManager::add(info->createPass());
      notify([this](Function &) { repeating = false; });
      repeated.insert(name);
    }
    addOwn(BackEndPass::After, name);
    if (job.wants_prices && name == "livedebugvalues")
      PassManager::add(createHashRecorder(footprints));
    if (job.is_part && name == "livedebugvalues")
      PassManager::add(createStepRecorder(footprints, plan, llvmOutlines));
  }

  bool isEnabled() const override { return true; }

  bool shouldRunPass(StringRef title, StringRef) const override {
    const StringRef name = names.contains(title) ? names.lookup(title) : title;
    return repeating ? plan.has(current, "llc-repeat", name) : !plan.has(current, "llc-skip", name);
  }

  void reportUnplaced() const {
    auto report = [&](StringRef kind, StringRef text) { job.unplaced((kind + ":" + text).str()); };
    for (const StringRef name : plan.textsAnywhere("llc-skip"))
      if (!seen.contains(name))
        report("llc-skip", name);
    for (const StringRef name : plan.textsAnywhere("llc-repeat"))
      if (!repeated.contains(name))
        report("llc-repeat", name);
    for (const BackEndPass &own : backEndPasses())
      if (!seen.contains(own.anchor))
        for (const StringRef text : plan.textsAnywhere(own.kind))
          report(own.kind, text);
  }

  // The first fault that an audit found.
  std::string complaint;

private:
  // A pass over the whole module ends a run of passes that each function goes through in one go.
  void followFunctions(const Pass &pass) {
    const bool perFunction = pass.getPassKind() == PT_Function || pass.getPassKind() == PT_Loop;
    if (perFunction && !inRun)
      notify([this](Function &function) {
        current = &function;
        options.enter(current);
      });
    inRun = perFunction;
  }

  void addOwn(BackEndPass::Side side, StringRef anchor) {
    for (const BackEndPass &own : backEndPasses()) {
      if (own.side != side || own.anchor != anchor || !plan.uses(own.kind))
        continue;
      const Checker checker = own.createChecker && job.is_scrutinised ? own.createChecker(complaint) : Checker();
      for (Pass *pass : {checker.before, own.create(plan), checker.after})
        if (pass && job.is_part && pass->getPassKind() == PT_Module) {
          delete pass;
        } else if (pass) {
          inRun = inRun && pass->getPassKind() != PT_Module;
          PassManager::add(pass);
        }
    }
  }

  void notify(std::function<void(Function &)> action) { PassManager::add(new Notify(std::move(action))); }

  const Lowering &job;
  const Triple &triple;
  const Plan &plan;
  OptionSwitch &options;
  Footprints &footprints;
  // By a pass's title, which is all that the gate is told.
  StringMap<StringRef> names;
  StringSet<> seen, repeated;
  const Function *current = nullptr;
  bool inRun = false, repeating = false, llvmOutlines = false;
};

// The outliner's calls use registers and sections that a special function has not bargained for.
void forbidOutlining(Module &module, StringRef special) {
  SmallVector<StringRef> words;
  special.split(words, '\0');
  // A name may be empty, but what follows the last NUL is none.
  const StringSet<> names(from_range, drop_end(words));
  for (Function &function : module)
    if (!function.isDeclaration() && names.contains(nameInPlan(function)))
      function.addFnAttr("nooutline");
}

void reportPrices(StringRef object, Footprints &footprints, const Lowering &job) {
  // Without prices the search is slower, and no less right.
  const auto prices = expectedToOptional(price(object, footprints));
  if (!prices)
    return;
  for (const auto &[name, bytes] : *prices) {
    const Price row{uint32_t(bytes * 16), uint32_t(footprints[name].hash)};
    job.priced(name);
    job.prices.send(&row, 1);
    job.steps(footprints[name].steps);
  }
}

Outcome generate(Module &module, TargetMachine &target, const Plan &plan, const Lowering &job, Sink error) {
  OptionSwitch options(plan, "llc");
  if (Error failure = options.check()) {
    error(toString(std::move(failure)));
    return OUTCOME_FAILED;
  }
  // Some options decide which analyses are scheduled. A function without such an option would read one that is not.
  options.enterShared();
  Footprints footprints;
  if (job.wants_prices)
    recordSwitchTables(module, footprints);

  SmallString<0> object, dwarf;
  raw_svector_ostream objectStream(object), dwarfStream(dwarf);
  const Triple &triple = target.getTargetTriple();
  const TargetOptions &asked = target.Options;
  Pipeline pipeline(job, triple, plan, options, footprints);
  pipeline.add(createTargetTransformInfoWrapperPass(target.getTargetIRAnalysis()));
  pipeline.add(new TargetLibraryInfoWrapperPass(triple));
  pipeline.add(new RuntimeLibraryInfoWrapper(triple, asked.ExceptionModel, asked.FloatABIType, asked.EABIVersion,
                                             asked.MCOptions.ABIName, asked.VecLib));
  raw_pwrite_stream *splitDwarf = job.wants_split_dwarf ? &dwarfStream : nullptr;
  if (!target.getTarget().hasMCAsmBackend() ||
      target.addPassesToEmitFile(pipeline, objectStream, splitDwarf, CodeGenFileType::ObjectFile)) {
    error("LLVM cannot write objects for " + triple.str());
    return OUTCOME_FAILED;
  }
  pipeline.reportUnplaced();

  LLVMContext &context = module.getContext();
  OptPassGate &usual = context.getOptPassGate();
  if (!plan.isEmpty())
    context.setOptPassGate(pipeline);
  pipeline.run(module);
  context.setOptPassGate(usual);
  if (!pipeline.complaint.empty()) {
    error(pipeline.complaint);
    return OUTCOME_REFUSED;
  }
  job.object(object.str());
  job.split_dwarf(dwarf.str());
  if (job.wants_prices)
    reportPrices(object, footprints, job);
  return OUTCOME_DONE;
}

} // namespace

extern "C" Outcome irgym_lower(TargetMachine *machine, LLVMModuleRef reference, const Lowering *job, Sink error) {
  Module &module = *unwrap(reference);
  if (const Outcome outcome = irgym_run_late_passes(machine, reference, job->plan, error); outcome != OUTCOME_DONE)
    return outcome;
  const Plan plan(job->plan.text());
  forbidOutlining(module, job->special.text());
  editIr(IrEdit::BeforeLowering, module, plan);

  OptionSwitch given(plan, "");
  SmallVector<StringRef> assignments;
  job->given_options.text().split(assignments, '\n', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  given.hold(assignments);
  // Parts share a machine, so what it keeps must not be made under one function's options.
  if (job->is_part)
    for (const Function &function : module)
      if (!function.isDeclaration())
        machine->getSubtargetImpl(function);
  const StackUsage usage(machine->Options.StackUsageOutput);
  if (const Outcome outcome = generate(module, *machine, plan, *job, error); outcome != OUTCOME_DONE)
    return outcome;
  Expected<std::string> text = usage.read();
  if (!text) {
    error(toString(text.takeError()));
    return OUTCOME_FAILED;
  }
  job->stack_usage(*text);
  return OUTCOME_DONE;
}
