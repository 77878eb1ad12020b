// Moves sequences that recur into functions of their own, where that makes the linked image smaller.
//
// LLVM's outliner, which runs next, does nothing for Cortex-M0 and leaves every load of a literal in place. For RISC-V
// it moves no call, and it counts a call as eight bytes, though the linker makes it four or two.
#include "passes/outline_target.h"
#include "passes/registry.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/CodeGen/MachineConstantPool.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <map>
#include <numeric>
#include <queue>

using namespace llvm;

namespace irgym {
namespace {

constexpr unsigned LongestSequence = 100;
constexpr int LiteralBytes = 4;

// An instruction. One that is null stands where no sequence may pass, and where one has been taken.
struct Step {
  MachineInstr *instruction = nullptr;
  // Equal for instructions that do the same.
  unsigned key = 0;
  int bytes = 0;
  Watched liveBefore = 0, touches = 0;
  bool isCall = false, isReturn = false, mayFrame = false;
  // How many instructions of its function load its literal, if it has one.
  int *literalUses = nullptr;
};

// The places that have the same instructions, in order.
struct Repeat {
  unsigned length;
  std::vector<unsigned> starts;
};

struct Offer {
  int saving = 0;
  Shape shape = Shape::Leaf;
  std::vector<unsigned> starts;
};

const MachineConstantPoolEntry &literalOf(const MachineOperand &operand) {
  return operand.getParent()->getMF()->getConstantPool()->getConstants()[operand.getIndex()];
}

// The registers that a sequence reads before it writes them.
SmallSetVector<Register, 8> inputsOf(ArrayRef<MachineInstr *> sequence) {
  SmallSetVector<Register, 8> inputs;
  const TargetRegisterInfo *registers = sequence.front()->getMF()->getSubtarget().getRegisterInfo();
  for (const auto [index, instruction] : enumerate(sequence))
    for (const MachineOperand &use : instruction->all_uses()) {
      auto defines = [&](const MachineInstr *earlier) { return earlier->definesRegister(use.getReg(), registers); };
      if (use.getReg() && !use.isUndef() && none_of(sequence.take_front(index), defines))
        inputs.insert(use.getReg());
    }
  return inputs;
}

// Outlines among functions that have one subtarget.
class Outliner {
public:
  Outliner(const TargetSubtargetInfo &subtarget, MachineModuleInfo &machine) : target(subtarget), machine(machine) {}

  void add(MachineFunction &function) {
    for (const MachineBasicBlock &block : function)
      for (const MachineInstr &instruction : block.instrs())
        for (const MachineOperand &operand : instruction.operands())
          if (operand.isCPI() && !instruction.isDebugInstr())
            ++literalUses[{&function, operand.getIndex()}];
    // LLVM's own lists of live registers are wrong about lr once it has been popped into pc.
    DenseMap<const MachineInstr *, Watched> live;
    DenseMap<const MachineBasicBlock *, Watched> liveIn;
    for (bool hasGrown = true; hasGrown;) {
      hasGrown = false;
      for (const MachineBasicBlock &block : reverse(function)) {
        Watched now = 0;
        for (const MachineBasicBlock *next : block.successors())
          now |= liveIn[next];
        for (const MachineInstr &instruction : reverse(block.instrs()))
          if (!instruction.isDebugInstr()) {
            const bool isCertain = !function.getSubtarget().getInstrInfo()->isPredicated(instruction);
            live[&instruction] = now =
                (now & ~(isCertain ? target.writes(instruction) : 0)) | target.reads(instruction);
          }
        hasGrown |= std::exchange(liveIn[&block], now) != now;
      }
    }
    for (MachineBasicBlock &block : function)
      add(block, live);
  }

  // Takes the greatest saving first. A repeat's saving only falls as others are taken, or nearly so, and so it is
  // worked out again only when its turn comes.
  void run(int leastSaving, unsigned &count) {
    const std::vector<Repeat> all = repeats();
    std::priority_queue<std::pair<int, size_t>> queue;
    for (const auto [index, repeat] : enumerate(all))
      if (const int saving = bestOffer(repeat).saving; saving >= leastSaving)
        queue.emplace(saving, index);
    while (!queue.empty()) {
      const auto [promised, index] = queue.top();
      queue.pop();
      const Offer offer = bestOffer(all[index]);
      if (offer.saving >= promised)
        take(offer, all[index].length, count++);
      // The places that were left may suit another shape.
      if (offer.saving >= leastSaving)
        queue.emplace(offer.saving, index);
    }
  }

private:
  void add(MachineBasicBlock &block, const DenseMap<const MachineInstr *, Watched> &live) {
    // Thumb later makes a jump table compact, if it finds the instructions that it expects.
    auto isTable = [](const MachineOperand &operand) { return operand.isJTI(); };
    if (any_of(block.terminators(), [&](const MachineInstr &end) { return any_of(end.operands(), isTable); }))
      return;
    const bool isUnwound = block.getParent()->getFunction().needsUnwindTableEntry();
    for (MachineInstr &instruction : block) {
      // What only a debugger reads stays behind, so that `-g` changes no code.
      if (instruction.isDebugInstr() || (instruction.isCFIInstruction() && !isUnwound))
        continue;
      Step &step = steps.emplace_back();
      if (!target.mayMove(instruction))
        continue;
      step.instruction = &instruction;
      step.key = keyOf(instruction);
      step.bytes = target.bytes(instruction);
      step.liveBefore = live.lookup(&instruction);
      step.touches = target.reads(instruction) | target.writes(instruction);
      step.isReturn = instruction.isReturn();
      step.isCall = instruction.isCall() && !step.isReturn;
      step.mayFrame = step.isCall ? target.mayFrame(instruction) : !(step.touches & (Link | Stack));
      for (const MachineOperand &operand : instruction.operands())
        if (operand.isCPI())
          step.literalUses = &literalUses[{block.getParent(), operand.getIndex()}];
    }
    steps.emplace_back();
  }

  // Implicit operands are not encoded, so they do not count. Keys are given out in order, so no address decides one.
  unsigned keyOf(const MachineInstr &instruction) {
    std::vector<uint64_t> words{instruction.getOpcode()};
    auto address = [](const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); };
    for (const MachineOperand &operand : instruction.explicit_operands()) {
      words.push_back(operand.getType() | operand.getTargetFlags() << 8);
      if (operand.isReg())
        words.push_back(operand.getReg().id());
      else if (operand.isImm())
        words.push_back(operand.getImm());
      else if (operand.isGlobal())
        words.insert(words.end(), {address(operand.getGlobal()), uint64_t(operand.getOffset())});
      else if (operand.isSymbol())
        words.insert(words.end(),
                     {address(&*symbols.insert(operand.getSymbolName()).first), uint64_t(operand.getOffset())});
      else if (operand.isCPI())
        words.insert(words.end(), {address(literalOf(operand).Val.ConstVal), uint64_t(operand.getOffset())});
    }
    return keys.try_emplace(std::move(words), keys.size()).first->second;
  }

  // Each repeat is split by the instruction that follows it, which gives those that are one longer.
  std::vector<Repeat> repeats() const {
    std::vector<Repeat> all{{0, std::vector<unsigned>(steps.size())}};
    std::iota(all[0].starts.begin(), all[0].starts.end(), 0);
    for (size_t next = 0; next < all.size() && all[next].length < LongestSequence; ++next) {
      const unsigned length = all[next].length;
      MapVector<unsigned, std::vector<unsigned>> longer;
      for (const unsigned start : all[next].starts)
        if (const Step &step = steps[start + length]; step.instruction)
          longer[step.key].push_back(start);
      for (auto &[key, starts] : longer)
        if (starts.size() > 1)
          all.push_back({length + 1, std::move(starts)});
    }
    all.erase(all.begin());
    return all;
  }

  ArrayRef<Step> stepsAt(unsigned start, unsigned length) const { return ArrayRef(steps).slice(start, length); }

  static SmallVector<MachineInstr *> instructionsOf(ArrayRef<Step> sequence) {
    return to_vector(map_range(sequence, [](const Step &step) { return step.instruction; }));
  }

  bool fits(Shape shape, ArrayRef<Step> sequence) const {
    const Step &last = sequence.back();
    if (any_of(sequence, [](const Step &step) { return !step.instruction; }) || !target.has(shape, *last.instruction) ||
        (sequence.front().liveBefore & target.lostOnEntry(shape)) || last.isReturn != (shape == Shape::Tail))
      return false;
    auto leaves = [](ArrayRef<Step> part, Watched alone) {
      return none_of(part, [&](const Step &step) { return step.isCall || (step.touches & alone); });
    };
    switch (shape) {
    case Shape::Leaf:
      return leaves(sequence, Link);
    case Shape::SpareLeaf:
      return leaves(sequence, SpareLink);
    case Shape::Thunk:
      return last.isCall && !(last.liveBefore & Scratch) && leaves(sequence.drop_back(), Link);
    case Shape::Framed:
      return !leaves(sequence, 0) && all_of(sequence, [](const Step &step) { return step.mayFrame; }) &&
             target.padding(instructionsOf(sequence));
    case Shape::Tail:
      return leaves(sequence, 0);
    }
    return false;
  }

  Offer bestOffer(const Repeat &repeat) const {
    Offer best;
    for (const Shape shape : {Shape::Leaf, Shape::SpareLeaf, Shape::Thunk, Shape::Framed, Shape::Tail}) {
      Offer offer{0, shape, {}};
      int body = 0;
      for (const unsigned start : repeat.starts) {
        const ArrayRef<Step> sequence = stepsAt(start, repeat.length);
        if (!offer.starts.empty() && start < offer.starts.back() + repeat.length)
          continue;
        int code = 0, literals = 0, freed = 0;
        for (const Step &step : sequence) {
          code += step.bytes;
          literals += step.literalUses ? LiteralBytes : 0;
          // A literal that others load too may go when they do.
          freed += !step.literalUses ? 0 : *step.literalUses == 1 ? LiteralBytes : *step.literalUses < 4;
        }
        if (code + freed <= target.entryBytes(shape) || !fits(shape, sequence))
          continue;
        offer.starts.push_back(start);
        offer.saving += code + freed - target.entryBytes(shape);
        // Literals, and a function that has any, start on a word.
        body = code + OutlineTarget::exitBytes(shape) + (literals ? literals + 2 : 0);
      }
      offer.saving -= body;
      if (offer.starts.size() > 1 && offer.saving > best.saving)
        best = std::move(offer);
    }
    return best;
  }

  // The name is of the form that LLVM's outliner uses, by which the guards and the prices know such code.
  MachineFunction &createFunction(Function &model, unsigned number) {
    LLVMContext &context = model.getContext();
    Function *function =
        Function::Create(FunctionType::get(Type::getVoidTy(context), /*isVarArg=*/false), GlobalValue::InternalLinkage,
                         "OUTLINED_FUNCTION_L" + Twine(number), model.getParent());
    ReturnInst::Create(context, BasicBlock::Create(context, "", function));
    function->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    for (const Attribute::AttrKind kind : {Attribute::MinSize, Attribute::OptimizeForSize, Attribute::NoUnwind})
      function->addFnAttr(kind);
    function->addFnAttr("nooutline");
    for (const StringRef name : {"target-cpu", "tune-cpu", "target-features", "use-soft-float"})
      if (model.hasFnAttribute(name))
        function->addFnAttr(model.getFnAttribute(name));
    MachineFunction &code = machine.getOrCreateMachineFunction(*function);
    code.getProperties().resetIsSSA().setNoPHIs().setNoVRegs().setTracksLiveness();
    code.getRegInfo().freezeReservedRegs();
    code.push_back(code.CreateMachineBasicBlock());
    return code;
  }

  static void copy(ArrayRef<MachineInstr *> sequence, MachineFunction &code) {
    for (const MachineInstr *original : sequence) {
      MachineInstr *twin = code.CreateMachineInstr(original->getDesc(), DebugLoc(), /*NoImplicit=*/true);
      code.front().push_back(twin);
      for (const MachineOperand &operand : original->operands()) {
        MachineOperand same = operand;
        if (operand.isCPI())
          same.setIndex(int(code.getConstantPool()->getConstantPoolIndex(literalOf(operand).Val.ConstVal,
                                                                         literalOf(operand).getAlign())));
        twin->addOperand(code, same);
      }
    }
    for (const Register input : inputsOf(sequence))
      code.front().addLiveIn(input);
  }

  // The call lists what the sequence reads and writes, for the passes that follow.
  void replace(ArrayRef<MachineInstr *> sequence, Shape shape, const Function &outlined) const {
    // A debugger's notes among the instructions must come before a call or a return, and otherwise hold only after.
    const bool isLeaf = shape == Shape::Leaf || shape == Shape::SpareLeaf;
    const MachineInstrBuilder call = target.enter(shape, isLeaf ? *sequence.front() : *sequence.back(), outlined);
    for (const Register input : inputsOf(sequence))
      call.addReg(input, RegState::Implicit);
    SmallSetVector<Register, 8> outputs;
    SmallSetVector<const uint32_t *, 2> masks;
    for (MachineInstr *instruction : sequence) {
      for (const MachineOperand &operand : instruction->operands())
        if (operand.isRegMask())
          masks.insert(operand.getRegMask());
        else if (operand.isReg() && operand.isDef() && operand.getReg())
          outputs.insert(operand.getReg());
      if (instruction->shouldUpdateAdditionalCallInfo())
        instruction->getMF()->eraseAdditionalCallInfo(instruction);
      instruction->eraseFromParent();
    }
    for (const uint32_t *mask : masks)
      call.addRegMask(mask);
    for (const Register output : outputs)
      call.addReg(output, RegState::ImplicitDefine);
  }

  void take(const Offer &offer, unsigned length, unsigned number) {
    const SmallVector<MachineInstr *> first = instructionsOf(stepsAt(offer.starts.front(), length));
    MachineFunction &code = createFunction(first.front()->getMF()->getFunction(), number);
    copy(first, code);
    target.complete(offer.shape, code.front());
    code.front().sortUniqueLiveIns();
    for (const unsigned start : offer.starts) {
      replace(instructionsOf(stepsAt(start, length)), offer.shape, code.getFunction());
      for (Step &step : MutableArrayRef(steps).slice(start, length)) {
        if (step.literalUses)
          --*step.literalUses;
        step = Step();
      }
    }
  }

  OutlineTarget target;
  MachineModuleInfo &machine;
  std::vector<Step> steps;
  std::map<std::vector<uint64_t>, unsigned> keys;
  std::map<std::pair<const MachineFunction *, int>, int> literalUses;
  StringSet<> symbols;
};

// The linker may drop a function of a group in favour of another file's, and the saving with it.
bool mayOutlineFrom(const MachineFunction &code) {
  const Function &function = code.getFunction();
  return OutlineTarget::supports(code.getSubtarget()) && !function.hasFnAttribute("nooutline") &&
         !function.hasSection() && !function.hasComdat() && !code.hasBBSections();
}

struct Outline : ModulePass {
  static inline char ID;
  explicit Outline(const Plan &plan) : ModulePass(ID), plan(plan) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.addRequired<MachineModuleInfoWrapperPass>();
    usage.setPreservesAll();
  }

  bool runOnModule(Module &module) override {
    MachineModuleInfo &machine = getAnalysis<MachineModuleInfoWrapperPass>().getMMI();
    MapVector<std::pair<const TargetSubtargetInfo *, unsigned>, std::vector<MachineFunction *>> alike;
    for (const Function &function : module)
      if (const MachineFunction *code = machine.getMachineFunction(function); code && mayOutlineFrom(*code))
        if (const std::optional<unsigned> leastSaving = plan.number(function, "outline"))
          alike[{&code->getSubtarget(), *leastSaving}].push_back(machine.getMachineFunction(function));
    unsigned count = 0;
    for (const auto &[shared, functions] : alike) {
      Outliner outliner(*shared.first, machine);
      for (MachineFunction *function : functions)
        outliner.add(*function);
      outliner.run(int(std::clamp(shared.second, 1U, 1U << 30)), count);
    }
    return count > 0;
  }

  const Plan &plan;
};

const Registration registration(BackEndPass{"outline", BackEndPass::After, "machine-sanmd", construct<Outline>,
                                            verifyAfter});

} // namespace
} // namespace irgym
