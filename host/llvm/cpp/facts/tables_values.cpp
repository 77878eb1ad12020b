// The columns that refer to values: operands, immediates, integers and types.
#include "facts/tables.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;
using namespace irgym;

namespace {

template <typename... Classes> bool is(const Value *value) { return isa<Classes...>(value); }

// A splat may be a `ConstantInt` or a `ConstantFP` too, but it is not one number.
template <typename Class> bool isScalar(const Value *value) {
  return isa<Class>(value) && !value->getType()->isVectorTy();
}

// A value's kind is the first that fits it, so the commonest come first.
constexpr struct {
  const char *name;
  bool isConstant;
  bool (*fits)(const Value *);
} valueKinds[] = {
    {"instruction", false, is<Instruction>},
    {"block", false, is<BasicBlock>},
    {"argument", false, is<Argument>},
    {"function", true, is<Function>},
    {"global", true, is<GlobalValue>},
    {"integer", true, isScalar<ConstantInt>},
    {"float", true, isScalar<ConstantFP>},
    {"null", true, is<ConstantPointerNull>},
    {"poison", true, is<PoisonValue>},
    {"undef", true, is<UndefValue>},
    {"aggregate", true, is<ConstantAggregate, ConstantAggregateZero, ConstantDataSequential, ConstantInt, ConstantFP>},
    {"expression", true, is<ConstantExpr>},
    {"constant", true, is<Constant>},
    {"assembly", false, is<InlineAsm>},
    {"metadata", false, is<MetadataAsValue>},
    {"other", false, [](const Value *) { return true; }},
};

constexpr struct {
  const char *name;
  bool (Type::*fits)() const;
} typeKinds[] = {
    {"void", &Type::isVoidTy},       {"integer", &Type::isIntegerTy},   {"float", &Type::isFloatingPointTy},
    {"pointer", &Type::isPointerTy}, {"vector", &Type::isVectorTy},     {"array", &Type::isArrayTy},
    {"struct", &Type::isStructTy},   {"label", &Type::isLabelTy},       {"metadata", &Type::isMetadataTy},
    {"token", &Type::isTokenTy},     {"x86_amx", &Type::isX86_AMXTy},    {"other", nullptr},
};

uint8_t kindOf(const Value *value) {
  return find_if(valueKinds, [&](const auto &kind) { return kind.fits(value); }) - valueKinds;
}

} // namespace

uint8_t irgym::kindOfType(const Type *type) {
  return find_if(typeKinds, [&](const auto &kind) { return !kind.fits || (type->*kind.fits)(); }) - typeKinds;
}

// Each instruction is visited once. Its operands are numbered afterwards, by their addresses alone.
Numbering::Numbering(const Listing &listing) {
  const Module &module = *unwrap(listing.module);
  SmallVector<const Value *, 0> listed, used;
  // The few immediates, each with the number of operands that come before it.
  SmallVector<std::pair<size_t, const Value *>, 0> held;
  // With room for the other values, which are seldom half as many.
  listed.reserve(listing.size * 3 / 2);
  valueTypes.reserve(listing.size * 3 / 2);
  used.reserve(listing.size * 5 / 2);
  listed.append(listing.instructions, listing.instructions + listing.size);
  valueTypes.resize(listing.size);
  immediateCounts.resize(listing.size);
  for (size_t row = 0; row < listing.size; ++row) {
    const Instruction &instruction = withOperands(listing, row);
    valueTypes[row] = types.of(instruction.getType());
    for (const Value *operand : instruction.operand_values())
      used.push_back(operand);
    if (const auto *choice = dyn_cast<SwitchInst>(&instruction)) {
      immediateCounts[row] = choice->getNumCases();
      for (const auto &arm : choice->cases())
        held.emplace_back(used.size(), arm.getCaseValue());
    } else if (const auto *shuffle = dyn_cast<ShuffleVectorInst>(&instruction)) {
      immediateCounts[row] = 1;
      held.emplace_back(used.size(), shuffle->getShuffleMaskForBitcode());
    }
  }

  for (const Function &function : module)
    for (const BasicBlock &block : function)
      listed.push_back(&block);
  append_range(listed, make_pointer_range(module));
  for (const Function &function : module)
    append_range(listed, make_pointer_range(function.args()));
  for (const GlobalValue &global : concat<const GlobalValue>(module.globals(), module.aliases(), module.ifuncs())) {
    globals.push_back(listed.size());
    listed.push_back(&global);
  }
  values = Rows<Value>(std::move(listed));

  operands.reserve(used.size());
  auto numberOperands = [&](size_t end) {
    for (const Value *operand : ArrayRef(used).slice(operands.size(), end - operands.size()))
      operands.push_back(values.of(operand));
  };
  for (auto [position, immediate] : held) {
    numberOperands(position);
    immediates.push_back(values.of(immediate));
  }
  numberOperands(used.size());

  for (const Value *value : values.all().drop_front(listing.size))
    valueTypes.push_back(types.of(value->getType()));
}

extern "C" {

void irgym_value_kind_names(Sink names, Sink areConstant) {
  std::vector<uint8_t> flags;
  for (const auto &kind : valueKinds) {
    names(kind.name);
    flags.push_back(kind.isConstant);
  }
  areConstant(flags);
}

void irgym_type_kind_names(Sink names) {
  for (const auto &kind : typeKinds)
    names(kind.name);
}

void irgym_values(const Listing *listing, const ValueSinks *sinks) {
  Numbering numbering(*listing);
  sinks->types(numbering.valueTypes);
  sinks->globals(numbering.globals);
  sinks->operands(numbering.operands);
  sinks->immediate_counts(numbering.immediateCounts);
  sinks->immediates(numbering.immediates);

  // The instructions come first, and so does their kind.
  std::vector<uint8_t> kinds(listing->size, 0);
  std::vector<uint32_t> integers;
  std::vector<int64_t> asSigned;
  std::vector<uint64_t> asUnsigned;
  for (const Value *value : numbering.values.all().drop_front(kinds.size())) {
    if (isScalar<ConstantInt>(value)) {
      const APInt &number = cast<ConstantInt>(value)->getValue();
      integers.push_back(kinds.size());
      asSigned.push_back(number.trySExtValue().value_or(number.isNegative() ? INT64_MIN : INT64_MAX));
      asUnsigned.push_back(number.getLimitedValue());
    }
    kinds.push_back(kindOf(value));
  }
  sinks->kinds(kinds);
  sinks->integers(integers);
  sinks->signed_integers(asSigned);
  sinks->unsigned_integers(asUnsigned);

  std::vector<uint8_t> kindsOfTypes;
  std::vector<uint32_t> bits;
  for (const Type *type : numbering.types.all()) {
    kindsOfTypes.push_back(kindOfType(type));
    bits.push_back(type->getPrimitiveSizeInBits().getKnownMinValue());
  }
  sinks->type_kinds(kindsOfTypes);
  sinks->type_bits(bits);
}
}
