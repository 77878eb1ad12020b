// LLVM's code generator, with options, passes and the register allocator chosen for each function.
#include "tune.h"

#include <llvm/ADT/StableHashing.h>
#include <llvm/Analysis/RuntimeLibcallInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/CodeGen/MachineConstantPool.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineJumpTableInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/PassInfo.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace irgym::tune {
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

// Arm copies a constant pool's entry that some use cannot reach. If that is a promoted global, it has two addresses.
struct AuditPools : Onlooker {
  static inline char ID;
  explicit AuditPools(std::string &violation) : Onlooker(ID), violation(violation) {}

  bool runOnMachineFunction(MachineFunction &function) override {
    const auto &constants = function.getConstantPool()->getConstants();
    DenseSet<int> seen;
    for (const MachineBasicBlock &block : function)
      for (const MachineInstr &entry : block)
        if (function.getSubtarget().getInstrInfo()->getName(entry.getOpcode()) == "CONSTPOOL_ENTRY")
          if (int index = entry.getOperand(1).getIndex();
              constants[index].isMachineConstantPoolEntry() && !seen.insert(index).second)
            violation = ("-arm-promote-constant would copy a constant in " + function.getName()).str();
    return false;
  }
  std::string &violation;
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
  Pipeline(const Plan &plan, OptionSwitch &options, Footprints &footprints)
      : plan(plan), options(options), footprints(footprints) {}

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
    if (name == "greedy" && plan.hasAnywhere("regalloc", "basic"))
      // The greedy allocator then finds nothing left to do in those functions.
      PassManager::add(
          createBasicRegisterAllocator([this](const TargetRegisterInfo &, const MachineRegisterInfo &, Register) {
            return plan.has(current, "regalloc", "basic");
          }));
    if (name == "virtregrewriter" && !plan.textsAnywhere("registers").empty())
      PassManager::add(createRecolorPass(plan));
    if (name == "machine-outliner")
      notify([this](Function &) { options.enter(nullptr); });
    if (title == "Free MachineFunction") {
      PassManager::add(new RecordFootprint(footprints));
      if (plan.hasAnywhere("llc", "-arm-promote-constant=1"))
        PassManager::add(new AuditPools(audit.violation));
      if (collectsRegisters)
        PassManager::add(createRegisterAuditPass(audit));
    }

    PassManager::add(pass);

    if (name == "RegUsageInfoCollector") {
      collectsRegisters = true;
      PassManager::add(createRegisterPromisePass(audit));
    }
    if (info && info->getNormalCtor() && plan.hasAnywhere("llc-repeat", name)) {
      notify([this](Function &) { repeating = true; });
      PassManager::add(info->createPass());
      notify([this](Function &) { repeating = false; });
    }
    if (name == "codegenprepare" && !plan.textsAnywhere("rebase").empty())
      PassManager::add(createRebasePass(plan));
    if (name == "block-placement" && !plan.textsAnywhere("layout").empty())
      PassManager::add(createLayoutPass(plan));
    if (name == "livedebugvalues")
      PassManager::add(new RecordHash(footprints));
  }

  bool isEnabled() const override { return true; }

  bool shouldRunPass(StringRef title, StringRef) const override {
    StringRef name = names.contains(title) ? names.lookup(title) : title;
    return repeating ? plan.has(current, "llc-repeat", name) : !plan.has(current, "llc-skip", name);
  }

  RegisterAudit audit;

private:
  void notify(std::function<void(Function &)> action) { PassManager::add(new Notify(std::move(action))); }

  const Plan &plan;
  OptionSwitch &options;
  Footprints &footprints;
  StringMap<StringRef> names;
  const Function *current = nullptr;
  bool inRun = false, repeating = false, collectsRegisters = false;
};

} // namespace

Error lower(Module &module, TargetMachine &target, const Plan &plan, SmallVectorImpl<char> &object,
            Footprints &footprints) {
  OptionSwitch options(plan, "llc");
  if (Error error = options.check())
    return error;
  options.enter(nullptr);
  recordSwitchTables(module, footprints);

  raw_svector_ostream stream(object);
  Pipeline pipeline(plan, options, footprints);
  pipeline.add(createTargetTransformInfoWrapperPass(target.getTargetIRAnalysis()));
  const Triple &triple = target.getTargetTriple();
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
  if (!pipeline.audit.violation.empty())
    return createStringError(pipeline.audit.violation);
  return Error::success();
}

} // namespace irgym::tune
