#include "guards/audit.h"
#include "pipeline/onlooker.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/Function.h>

using namespace llvm;

namespace irgym {
namespace {

struct Audit : Onlooker {
  Audit(char &id, std::string &complaint) : Onlooker(id), complaint(complaint) {}

  bool runOnMachineFunction(MachineFunction &function) override {
    if (complaint.empty())
      complaint = faultIn(function);
    return false;
  }

  // Empty if there is none.
  virtual std::string faultIn(const MachineFunction &function) = 0;

  std::string &complaint;
};

struct Verify : Audit {
  static inline char ID;
  explicit Verify(std::string &complaint) : Audit(ID, complaint) {}

  std::string faultIn(const MachineFunction &function) override {
    std::string report;
    raw_string_ostream stream(report);
    if (function.verify(this, nullptr, &stream, /*AbortOnError=*/false))
      return "";
    const StringRef fault = StringRef(report).split("*** Bad machine code: ").second.split(" ***").first;
    return ("LLVM's machine verifier refuses " + function.getName() + ": " + fault).str();
  }
};

// RISC-V's tail call puts its target's address in t1, or in t2 where there are landing pads. The outliner can make one
// to code that still needs the old value. Stock clang has this fault too, and a choice may bring it into a new place.
struct AuditTailCalls : Audit {
  static inline char ID;
  explicit AuditTailCalls(std::string &complaint) : Audit(ID, complaint) {}

  std::string faultIn(const MachineFunction &function) override {
    for (const MachineBasicBlock &block : function)
      for (const MachineInstr &end : block.terminators())
        if (end.isCall() && end.getOperand(0).isGlobal())
          tailCalled.insert(end.getOperand(0).getGlobal()->getName());
    if (function.getName().starts_with("OUTLINED_FUNCTION_") && readsScratch(function))
      reading.insert(function.getName());
    const bool isAtFault = any_of(reading.keys(), [&](StringRef name) { return tailCalled.contains(name); });
    return isAtFault ? "a tail call would overwrite a register that outlined code reads" : "";
  }

  static bool readsScratch(const MachineFunction &function) {
    const TargetSubtargetInfo &target = function.getSubtarget();
    const StringRef scratch = target.getFeatureString().contains("+experimental-zicfilp") ? "X7" : "X6";
    auto isScratch = [&](const MachineOperand &operand) {
      return operand.getReg() && target.getRegisterInfo()->getName(operand.getReg()) == scratch;
    };
    for (const MachineInstr &instruction : function.front()) {
      if (any_of(instruction.all_uses(), isScratch))
        return true;
      if (any_of(instruction.all_defs(), isScratch))
        break;
    }
    return false;
  }

  // An outlined function may come before its callers, or after.
  StringSet<> tailCalled, reading;
};

} // namespace

Pass *createVerifierPass(std::string &complaint) { return new Verify(complaint); }
Pass *createRiscvTailCallAuditPass(std::string &complaint) { return new AuditTailCalls(complaint); }

} // namespace irgym
