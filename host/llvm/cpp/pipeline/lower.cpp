// LLVM's code generator, with options and passes chosen for each function.
#include "guards/audit.h"
#include "pipeline/plan.h"
#include "facts/restraints.h"

#include <llvm/ADT/StableHashing.h>
#include <llvm/Analysis/RuntimeLibcallInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/CodeGen/MachineConstantPool.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineJumpTableInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/PassInfo.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace irgym {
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

// A pass that only looks.
struct Onlooker : MachineFunctionPass {
  explicit Onlooker(char &id) : MachineFunctionPass(id) {}
  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }
};

struct RecordFootprint : Onlooker {
  static inline char ID;
  explicit RecordFootprint(Footprints &footprints) : Onlooker(ID), footprints(footprints) {}

  bool runOnMachineFunction(MachineFunction &function) override {
    Footprint &footprint = footprints[function.getName().str()];
    const DataLayout &layout = function.getDataLayout();
    // Arm keeps its tables and constants among the function's instructions, and has an index entry for unwinding.
    if (const Triple &triple = function.getTarget().getTargetTriple(); triple.isARM() || triple.isThumb()) {
      footprint.tableBytes += 8;
    } else {
      if (const MachineJumpTableInfo *tables = function.getJumpTableInfo())
        for (const MachineJumpTableEntry &table : tables->getJumpTables())
          footprint.tableBytes += table.MBBs.size() * tables->getEntrySize(layout);
      for (const MachineConstantPoolEntry &constant : function.getConstantPool()->getConstants())
        footprint.tableBytes += constant.getSizeInBytes(layout);
    }
    for (const MachineBasicBlock &block : function)
      for (const MachineInstr &instruction : block.instrs())
        for (const MachineOperand &operand : instruction.operands())
          if (operand.isGlobal() && operand.getGlobal()->getName().starts_with("OUTLINED_FUNCTION_"))
            footprint.outlinedCalls.push_back(operand.getGlobal()->getName().str());
    return false;
  }
  Footprints &footprints;
};

// Lets the search see that a choice left a function alone, however the outliner then shares out its bytes.
struct RecordHash : Onlooker {
  static inline char ID;
  explicit RecordHash(Footprints &footprints) : Onlooker(ID), footprints(footprints) {}

  bool runOnMachineFunction(MachineFunction &function) override {
    DenseMap<const MachineBasicBlock *, uint64_t> places;
    for (const MachineBasicBlock &block : function)
      places.try_emplace(&block, places.size());
    std::vector<uint64_t> words{function.getFunction().hasFnAttribute("nooutline")};
    for (const MachineBasicBlock &block : function)
      for (const MachineInstr &instruction : block.instrs()) {
        if (instruction.isMetaInstruction())
          continue;
        words.push_back(instruction.getOpcode());
        for (const MachineOperand &operand : instruction.explicit_operands())
          words.push_back(operand.isReg()   ? operand.getReg().id()
                          : operand.isImm() ? operand.getImm()
                          : operand.isMBB() ? places.lookup(operand.getMBB())
                                            : 0);
      }
    footprints[function.getName().str()].hash = stable_hash_combine(words);
    return false;
  }
  Footprints &footprints;
};

// Lookup tables that the optimiser made of a function's switches.
void recordSwitchTables(const Module &module, Footprints &footprints) {
  for (const GlobalVariable &table : module.globals())
    if (table.hasPrivateLinkage() && table.getName().starts_with("switch.table."))
      for (const User *user : table.users())
        if (auto *instruction = dyn_cast<Instruction>(user)) {
          footprints[instruction->getFunction()->getName().str()].tableBytes +=
              module.getDataLayout().getTypeAllocSize(table.getValueType());
          break;
        }
}

// Receives the target's passes one by one, which is the only way to put others between them.
class Pipeline : public legacy::PassManager, public OptPassGate {
public:
  Pipeline(const Triple &triple, const Plan &plan, OptionSwitch &options, Footprints &footprints)
      : triple(triple), plan(plan), options(options), footprints(footprints) {}

  void add(Pass *pass) override {
    const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
    StringRef name = info ? info->getPassArgument() : "";
    std::string title = pass->getPassName().str();
    names[title] = name;

    // A pass over the whole module ends a run of passes that each function goes through in one go.
    bool perFunction = pass->getPassKind() == PT_Function || pass->getPassKind() == PT_Loop;
    if (perFunction && !inRun)
      notify([this](Function &function) {
        current = &function;
        options.enter(current);
      });
    inRun = perFunction;

    if (name == "greedy" && !plan.textsAnywhere("frequencies").empty())
      PassManager::add(createFrequencyPass(plan));
    if (name == "postrapseudos" && plan.hasAnywhere("constants", "move"))
      PassManager::add(createConstantPass(plan));
    if (name == "virtregrewriter" && !plan.textsAnywhere("registers").empty())
      PassManager::add(createRecolorPass(plan));
    if (name == "machine-outliner")
      notify([this](Function &) { options.enter(nullptr); });
    if (title == "Free MachineFunction") {
      PassManager::add(new RecordFootprint(footprints));
      if (triple.isRISCV() && !plan.isEmpty())
        PassManager::add(createRiscvTailCallAuditPass(complaint));
    }

    PassManager::add(pass);

    if (name == "virtregrewriter")
      verify();
    if (info && info->getNormalCtor() && plan.hasAnywhere("llc-repeat", name)) {
      notify([this](Function &) { repeating = true; });
      PassManager::add(info->createPass());
      notify([this](Function &) { repeating = false; });
    }
    if (name == "codegenprepare" && !plan.textsAnywhere("rebase").empty())
      PassManager::add(createRebasePass(plan));
    if (name == "block-placement" && !plan.textsAnywhere("layout").empty())
      PassManager::add(createLayoutPass(plan));
    if (name == "livedebugvalues") {
      verify();
      PassManager::add(new RecordHash(footprints));
    }
  }

  bool isEnabled() const override { return true; }

  bool shouldRunPass(StringRef title, StringRef) const override {
    StringRef name = names.contains(title) ? names.lookup(title) : title;
    if (repeating)
      return plan.has(current, "llc-repeat", name);
    // It is codegenprepare that gives each call a return of its own, without which it is no tail call.
    return !plan.has(current, "llc-skip", name) || (name == "codegenprepare" && mayLoopByTailCalls(*current));
  }

  // The first fault that an audit found.
  std::string complaint;

private:
  // Once where registers have been given out, and once where the last of irgym's own passes has run.
  void verify() {
    if (!plan.isEmpty())
      PassManager::add(createVerifierPass(complaint));
  }

  void notify(std::function<void(Function &)> action) { PassManager::add(new Notify(std::move(action))); }

  const Triple &triple;
  const Plan &plan;
  OptionSwitch &options;
  Footprints &footprints;
  StringMap<StringRef> names;
  const Function *current = nullptr;
  bool inRun = false, repeating = false;
};

} // namespace

Error lower(Module &module, TargetMachine &target, const Plan &plan, SmallVectorImpl<char> &object,
            Footprints &footprints) {
  OptionSwitch options(plan, "llc");
  if (Error error = options.check())
    return error;
  // Some options decide which analyses are scheduled. A function without such an option would read one that is not.
  options.enterShared();
  recordSwitchTables(module, footprints);

  raw_svector_ostream stream(object);
  const Triple &triple = target.getTargetTriple();
  Pipeline pipeline(triple, plan, options, footprints);
  pipeline.add(createTargetTransformInfoWrapperPass(target.getTargetIRAnalysis()));
  const TargetOptions &asked = target.Options;
  pipeline.add(new TargetLibraryInfoWrapperPass(triple));
  pipeline.add(new RuntimeLibraryInfoWrapper(triple, asked.ExceptionModel, asked.FloatABIType, asked.EABIVersion,
                                             asked.MCOptions.ABIName, asked.VecLib));
  if (target.addPassesToEmitFile(pipeline, stream, nullptr, CodeGenFileType::ObjectFile))
    return createStringError("this target cannot write object files");

  LLVMContext &context = module.getContext();
  OptPassGate &usual = context.getOptPassGate();
  context.setOptPassGate(pipeline);
  pipeline.run(module);
  context.setOptPassGate(usual);
  if (!pipeline.complaint.empty())
    return createStringError(pipeline.complaint);
  return Error::success();
}

} // namespace irgym
