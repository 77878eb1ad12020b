// The columns that say what an instruction's operands are like, but not which they are. They need no numbering.
#include "facts/tables.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;
using namespace irgym;

namespace {

struct IntegerUses {
  SmallVector<uint32_t, 0> users, bits;
  SmallVector<uint64_t, 0> numbers;

  void add(uint32_t row, const Value *value) {
    const auto *integer = dyn_cast<ConstantInt>(value);
    if (!integer || integer->getType()->isVectorTy())
      return;
    users.push_back(row);
    bits.push_back(integer->getBitWidth());
    numbers.push_back(integer->getLimitedValue());
  }
};

} // namespace

extern "C" void irgym_shapes(const Listing *listing, const ShapeSinks *sinks) {
  std::vector<uint32_t> operandCounts(listing->size), constantCounts(listing->size);
  std::vector<uint8_t> typeKinds(listing->size);
  // A type's kind follows from its ID, which has eight bits.
  std::array<std::optional<uint8_t>, 256> kindsById;
  IntegerUses integers;
  for (uint32_t row = 0; row < listing->size; ++row) {
    const Instruction &instruction = withOperands(*listing, row);
    std::optional<uint8_t> &kind = kindsById[instruction.getType()->getTypeID()];
    if (!kind)
      kind = kindOfType(instruction.getType());
    typeKinds[row] = *kind;
    operandCounts[row] = instruction.getNumOperands();
    for (const Value *operand : instruction.operand_values())
      if (isa<Constant>(operand)) {
        ++constantCounts[row];
        integers.add(row, operand);
      }
    if (const auto *choice = dyn_cast<SwitchInst>(&instruction))
      for (const auto &arm : choice->cases())
        integers.add(row, arm.getCaseValue());
  }
  sinks->operand_counts(operandCounts);
  sinks->constant_counts(constantCounts);
  sinks->type_kinds(typeKinds);
  sinks->integer_users(integers.users);
  sinks->integer_bits(integers.bits);
  sinks->unsigned_integers(integers.numbers);
}
