// The columns of successors, calls, allocas and predicates.
#include "facts/tables.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;
using namespace irgym;

namespace {

// Visits the instructions that have one of the opcodes, and touches no other.
template <typename Class, unsigned... opcodes, typename Visit> void each(const Listing &listing, Visit visit) {
  for (uint32_t row = 0; row < listing.size; ++row)
    if (((listing.opcodes[row] == opcodes) || ...))
      visit(row, *cast<Class>(listing.instructions[row]));
}

} // namespace

extern "C" {

void irgym_successors(LLVMModuleRef module, Sink countsSink, Sink blocksSink) {
  std::vector<uint32_t> counts, destinations, rowByNumber;
  for (const Function &function : *unwrap(module)) {
    // A block's number is unique in its function, but passes leave gaps and move blocks.
    rowByNumber.resize(function.getMaxBlockNumber());
    uint32_t row = counts.size();
    for (const BasicBlock &block : function)
      rowByNumber[block.getNumber()] = row++;
    for (const BasicBlock &block : function) {
      size_t before = destinations.size();
      for (const BasicBlock *next : successors(&block))
        destinations.push_back(rowByNumber[next->getNumber()]);
      counts.push_back(destinations.size() - before);
    }
  }
  countsSink(counts);
  blocksSink(destinations);
}

// A call with no direct callee has `UINT32_MAX`.
void irgym_calls(const Listing *listing, Sink instructionsSink, Sink calleesSink) {
  Rows<Function> functions(to_vector_of<const Function *, 0>(make_pointer_range(*unwrap(listing->module))));
  std::vector<uint32_t> rows, callees;
  each<CallBase, Instruction::Call, Instruction::Invoke, Instruction::CallBr>(*listing, [&](uint32_t row, auto &call) {
    rows.push_back(row);
    callees.push_back(call.getCalledFunction() ? functions.of(call.getCalledFunction()) : UINT32_MAX);
  });
  instructionsSink(rows);
  calleesSink(callees);
}

// An alloca of no fixed size has `UINT64_MAX`.
void irgym_allocas(const Listing *listing, Sink instructionsSink, Sink bytesSink) {
  std::vector<uint32_t> rows;
  std::vector<uint64_t> bytes;
  each<AllocaInst, Instruction::Alloca>(*listing, [&](uint32_t row, auto &slot) {
    auto size = slot.getAllocationSize(unwrap(listing->module)->getDataLayout());
    rows.push_back(row);
    bytes.push_back(size && size->isFixed() ? size->getFixedValue() : UINT64_MAX);
  });
  instructionsSink(rows);
  bytesSink(bytes);
}

void irgym_marker_counts(const Listing *listing, Sink sink) {
  std::vector<uint32_t> counts;
  each<AllocaInst, Instruction::Alloca>(*listing, [&](uint32_t, auto &slot) {
    counts.push_back(count_if(slot.users(), IsaPred<LifetimeIntrinsic>));
  });
  sink(counts);
}

void irgym_argument_counts(LLVMModuleRef module, Sink sink) {
  std::vector<uint32_t> counts;
  for (const Function &function : *unwrap(module))
    counts.push_back(function.arg_size());
  sink(counts);
}

// LLVM's predicates start at 0, which the column keeps for other instructions.
void irgym_predicates(const Listing *listing, Sink sink) {
  std::vector<uint8_t> predicates(listing->size);
  each<CmpInst, Instruction::ICmp, Instruction::FCmp>(
      *listing, [&](uint32_t row, auto &comparison) { predicates[row] = comparison.getPredicate() + 1; });
  sink(predicates);
}

void irgym_predicate_names(Sink names) {
  names("");
  for (unsigned number = 0; number <= CmpInst::LAST_ICMP_PREDICATE; ++number) {
    auto predicate = CmpInst::Predicate(number);
    StringRef opcode = CmpInst::isFPPredicate(predicate) ? "fcmp " : CmpInst::isIntPredicate(predicate) ? "icmp " : "";
    names(opcode.empty() ? "" : (opcode + CmpInst::getPredicateName(predicate)).str());
  }
}
}
