// What passes leave in a module that bitcode loses, and that later passes or the IR's text would show:
//
// - the counters that make a name unique, as in `@str.2`. Symbol names reach objects.
// - the numbers of blocks, which decide the order in which mem2reg adds phis.
// - the next free number for a group of debug locations, which code that is copied gets.
// - attributes inferred for intrinsics, which the reader resets.
// - constants that nothing uses any more. They still count as users of a symbol, which makes globalopt keep it.
#include "bindings.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/ValueSymbolTable.h>

#include <cstring>

using namespace llvm;

namespace {

// LLVM has no setters for these. An explicit instantiation is the one place where C++ may name a private member.
uint32_t &number(ValueSymbolTable &);
uint32_t &number(Function &);
uint32_t &number(BasicBlock &);
template <typename Owner, uint32_t Owner::*member> struct Expose {
  friend uint32_t &number(Owner &owner) { return owner.*member; }
};
template struct Expose<ValueSymbolTable, &ValueSymbolTable::LastUnique>;
template struct Expose<Function, &Function::NextBlockNum>;
template struct Expose<BasicBlock, &BasicBlock::Number>;

template <typename Visit> void eachNameCounter(Module &module, Visit visit) {
  visit(number(module.getValueSymbolTable()));
  for (Function &function : module)
    if (ValueSymbolTable *table = function.getValueSymbolTable(); table && !function.isDeclaration())
      visit(number(*table));
}

template <typename Visit> void eachNumber(Module &module, Visit visit) {
  eachNameCounter(module, visit);
  for (Function &function : module)
    if (!function.isDeclaration()) {
      visit(number(function));
      for (BasicBlock &block : function)
        visit(number(block));
    }
}

// LLVM's only getter also advances the counter, and its class is in no installed header. So the counter's place is found
// once, by giving it a value that nothing else in a new context has.
uint64_t nextAtomGroup(const LLVMContext &context) {
  auto word = [](const LLVMContext &owner, size_t index) {
    uint64_t value = 0;
    std::memcpy(&value, reinterpret_cast<const char *>(owner.pImpl) + index * sizeof value, sizeof value);
    return value;
  };
  static const size_t place = [&] {
    const uint64_t marker = 0x1a70'4d67'726f'7570;
    LLVMContext probe;
    probe.updateDILocationAtomGroupWaterline(marker);
    size_t index = 0;
    while (word(probe, index) != marker)
      ++index;
    return index;
  }();
  return word(context, place);
}

// An intrinsic's name is its identity, since the reader drops some declarations.
struct IntrinsicAttribute {
  std::string intrinsic;
  unsigned index;
  Attribute::AttrKind kind;
  uint64_t value;
};

SmallVector<Constant *> deadConstants(Module &module) {
  SetVector<Constant *> reached;
  auto addUsersOf = [&](Constant &constant) {
    for (User *user : constant.users())
      if (isa<ConstantExpr, ConstantAggregate>(user))
        reached.insert(cast<Constant>(user));
  };
  for (GlobalValue &global : module.global_values())
    addUsersOf(global);
  SmallVector<Constant *> dead;
  for (size_t index = 0; index < reached.size(); ++index) {
    Constant *constant = reached[index];
    addUsersOf(*constant);
    if (constant->use_empty() && !constant->getType()->isScalableTy())
      dead.push_back(constant);
  }
  return dead;
}

void eraseHolders(Module &module, size_t count) {
  for (; count > 0 && !module.global_empty(); --count)
    std::prev(module.global_end())->eraseFromParent();
}

} // namespace

struct Residue {
  std::vector<uint32_t> numbers;
  std::vector<IntrinsicAttribute> attributes;
  // So many variables at the end of the residue's own bitcode are there only to hold a dead constant.
  size_t holders = 0;
  uint64_t nextAtomGroup = 0;
};

extern "C" {

uint64_t irgym_residue_mark(LLVMModuleRef module) {
  uint64_t sum = nextAtomGroup(unwrap(module)->getContext());
  eachNameCounter(*unwrap(module), [&](uint32_t counter) { sum += counter; });
  // The fingerprint sees a dead constant go from behind a live use, but not from the head of a list.
  for (const GlobalValue &global : unwrap(module)->global_values())
    sum = sum * 31 + (global.use_empty() ? 0 : reinterpret_cast<uintptr_t>(&*global.use_begin()));
  return sum;
}

// `bitcode` gets nothing unless the module has dead constants.
Residue *irgym_residue(LLVMModuleRef module, Sink bitcode) {
  auto *residue = new Residue;
  residue->nextAtomGroup = nextAtomGroup(unwrap(module)->getContext());
  eachNumber(*unwrap(module), [&](uint32_t value) { residue->numbers.push_back(value); });
  for (const Function &function : *unwrap(module)) {
    if (!function.isIntrinsic())
      continue;
    AttributeList list = function.getAttributes();
    for (unsigned index : list.indexes())
      for (Attribute it : list.getAttributes(index))
        if (it.isEnumAttribute() || it.isIntAttribute())
          residue->attributes.push_back(
              {function.getName().str(), index, it.getKindAsEnum(), it.isIntAttribute() ? it.getValueAsInt() : 0});
  }
  for (Constant *constant : deadConstants(*unwrap(module))) {
    new GlobalVariable(*unwrap(module), constant->getType(), /*isConstant=*/true, GlobalValue::PrivateLinkage, constant);
    ++residue->holders;
  }
  if (residue->holders > 0)
    irgym_write_bitcode(module, bitcode);
  eraseHolders(*unwrap(module), residue->holders);
  return residue;
}

void irgym_dispose_residue(Residue *residue) { delete residue; }

void irgym_restore_residue(LLVMModuleRef ref, const Residue *residue) {
  Module &module = *unwrap(ref);
  eraseHolders(module, residue->holders);
  module.getContext().updateDILocationAtomGroupWaterline(residue->nextAtomGroup);
  size_t count = 0, next = 0;
  eachNumber(module, [&](uint32_t) { ++count; });
  // Two blocks with one number would corrupt analyses, so numbers that are not this module's are left out.
  if (count == residue->numbers.size())
    eachNumber(module, [&](uint32_t &value) { value = residue->numbers[next++]; });
  for (const auto &[intrinsic, index, kind, value] : residue->attributes)
    if (Function *function = module.getFunction(intrinsic))
      function->addAttributeAtIndex(index, Attribute::get(module.getContext(), kind, value));
}
}
