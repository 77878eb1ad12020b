// RISC-V's calls and Thumb's tail calls can be two bytes long if their target is within 2 KB. This pass puts functions
// near their callers.
#include "passes/registry.h"
#include "passes/together.h"

#include <llvm/CodeGen/MachineConstantPool.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/Module.h>

#include <numeric>

using namespace llvm;

namespace irgym {
namespace {

// A little under the true reach, since sizes are estimates and the linker allows for alignment.
constexpr int Reach = 2000;
constexpr int Sweeps = 3;
constexpr unsigned Nobody = ~0U;

struct Call {
  unsigned from, to;
  // From the start of the caller.
  int offset;
};

class Arrangement {
public:
  explicit Arrangement(ArrayRef<MachineFunction *> functions)
      : order(functions.size()), bytes(functions.size()), starts(functions.size()), callsOf(functions.size()) {
    DenseMap<const GlobalValue *, unsigned> numbers;
    for (const auto [number, function] : enumerate(functions))
      numbers[&function->getFunction()] = number;
    for (const auto [number, function] : enumerate(functions)) {
      const TargetInstrInfo &target = *function->getSubtarget().getInstrInfo();
      for (const MachineBasicBlock &block : *function)
        for (const MachineInstr &instruction : block) {
          // Thumb's other calls have their condition first, and RISC-V's their link.
          const bool isDirect =
              instruction.isCall() && instruction.getNumOperands() > 0 && instruction.getOperand(0).isGlobal();
          const auto callee = isDirect ? numbers.find(instruction.getOperand(0).getGlobal()) : numbers.end();
          if (callee != numbers.end() && callee->second != number) {
            callsOf[number].push_back(calls.size());
            callsOf[callee->second].push_back(calls.size());
            calls.push_back({unsigned(number), callee->second, bytes[number]});
          }
          // A call will take two bytes or four.
          bytes[number] += instruction.isCall() ? 3 : int(target.getInstSizeInBytes(instruction));
        }
    }
    std::iota(order.begin(), order.end(), 0);
    for (unsigned number = 1; number < starts.size(); ++number)
      starts[number] = starts[number - 1] + bytes[number - 1];
  }

  // Moves each function in turn to its best place. The first stays first, since a processor may start there.
  const std::vector<unsigned> &improve() {
    for (int sweep = 0; sweep < Sweeps; ++sweep)
      for (unsigned number = 1; number < order.size(); ++number)
        if (!callsOf[number].empty())
          settle(find(order, number) - order.begin());
    return order;
  }

private:
  // A call that is nearly in reach counts for a little, which draws groups of functions together.
  int worth(unsigned function, unsigned except) const {
    int total = 0;
    for (const unsigned index : callsOf[function]) {
      const Call &call = calls[index];
      if (call.from == except || call.to == except)
        continue;
      const int distance = std::abs(starts[call.from] + call.offset - starts[call.to]);
      total += (distance <= Reach ? 2 * Reach : 0) + std::max(0, Reach - distance / 8);
    }
    return total;
  }

  // Swaps the functions at this place and the next, and returns the gain.
  int swap(size_t place) {
    const unsigned first = order[place], second = order[place + 1];
    auto both = [&] { return worth(first, second) + worth(second, Nobody); };
    const int before = both();
    starts[second] = starts[first];
    starts[first] += bytes[second];
    std::swap(order[place], order[place + 1]);
    return both() - before;
  }

  void settle(size_t place) {
    int gain = 0;
    for (; place > 1; --place)
      gain += swap(place - 1);
    std::pair<int, size_t> best{gain, place};
    for (; place + 1 < order.size(); ++place)
      best = std::max(best, {gain += swap(place), place + 1});
    for (; place > best.second; --place)
      swap(place - 1);
  }

  std::vector<unsigned> order;
  std::vector<int> bytes, starts;
  std::vector<Call> calls;
  // The calls that each function makes or takes.
  std::vector<std::vector<unsigned>> callsOf;
};

struct Order : ModulePass {
  static inline char ID;
  explicit Order(const Plan &plan) : ModulePass(ID), plan(plan) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.addRequired<MachineModuleInfoWrapperPass>();
    usage.setPreservesAll();
  }

  // The functions that have the choice trade places among themselves. What LLVM's outliner made must stay last: the
  // calls to such a function live in its memory, which is freed once it has been written.
  bool runOnModule(Module &module) override {
    const Triple &triple = module.getTargetTriple();
    if (!triple.isRISCV() && !triple.isThumb())
      return false;
    const MachineModuleInfo &machine = getAnalysis<MachineModuleInfoWrapperPass>().getMMI();
    SmallVector<Function *> all(make_pointer_range(module));
    // The linker then places the others before or after all of those.
    const bool hasJoined = any_of(module, [&](const Function &function) { return isJoined(function, plan); });
    std::vector<MachineFunction *> chosen;
    std::vector<size_t> places;
    for (const auto [place, function] : enumerate(all))
      if (const MachineFunction *code = machine.getMachineFunction(*function);
          code && !code->isOutlined() && plan.has(function, "order", "calls") &&
          (isJoined(*function, plan) || !hasJoined)) {
        chosen.push_back(machine.getMachineFunction(*function));
        places.push_back(place);
      }
    // A Thumb function with literals starts and ends on a word, so those need no padding among themselves.
    if (triple.isThumb() && !chosen.empty())
      std::stable_partition(chosen.begin() + 1, chosen.end(),
                            [](const MachineFunction *code) { return !code->getConstantPool()->isEmpty(); });
    Arrangement arrangement(chosen);
    for (const auto [place, number] : zip(places, arrangement.improve()))
      all[place] = &chosen[number]->getFunction();
    for (Function *function : all)
      module.getFunctionList().splice(module.end(), module.getFunctionList(), function->getIterator());
    return true;
  }

  const Plan &plan;
};

const Registration registration(BackEndPass{"order", BackEndPass::After, "stack-frame-layout", construct<Order>});

} // namespace
} // namespace irgym
