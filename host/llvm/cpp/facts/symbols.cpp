#include "facts/symbols.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/IntEqClasses.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace irgym {
namespace {

constexpr std::pair<GlobalValue::LinkageTypes, StringLiteral> LINKAGES[] = {
    {GlobalValue::ExternalLinkage, "external"},
    {GlobalValue::AvailableExternallyLinkage, "available_externally"},
    {GlobalValue::LinkOnceAnyLinkage, "linkonce"},
    {GlobalValue::LinkOnceODRLinkage, "linkonce_odr"},
    {GlobalValue::WeakAnyLinkage, "weak"},
    {GlobalValue::WeakODRLinkage, "weak_odr"},
    {GlobalValue::AppendingLinkage, "appending"},
    {GlobalValue::InternalLinkage, "internal"},
    {GlobalValue::PrivateLinkage, "private"},
    {GlobalValue::ExternalWeakLinkage, "extern_weak"},
    {GlobalValue::CommonLinkage, "common"},
};

uint32_t linkageIndex(GlobalValue::LinkageTypes linkage) {
  return find_if(LINKAGES, [&](auto &entry) { return entry.first == linkage; }) - LINKAGES;
}

// Whether the verifier, or the pass that lowers `call`, reads the definition of `argument`.
bool readsDefinition(const CallBase &call, const GlobalValue &argument) {
  switch (call.getIntrinsicID()) {
  case Intrinsic::localrecover:
    return true;
  case Intrinsic::coro_id:
  case Intrinsic::coro_id_async:
    return isa<GlobalVariable>(argument);
  default:
    return isa<InstrProfInstBase>(call) && &argument == call.getArgOperand(0)->stripPointerCasts();
  }
}

} // namespace

// Finds the references of one symbol.
class SymbolTable::Scan {
public:
  Scan(SymbolTable &table, uint32_t source) : table(table), source(source) {}

  void add(const GlobalValue &target, ReferenceKind kind) {
    if (seen.insert({&target, unsigned(kind)}).second)
      table.references_.push_back({source, table.row(target), kind});
  }

  void definition(const GlobalValue &symbol) {
    auto kind = isa<GlobalAlias>(symbol)   ? REFERENCE_ALIASEE
                : isa<GlobalIFunc>(symbol) ? REFERENCE_RESOLVER
                                           : REFERENCE_ADDRESS;
    // A function's own operands are its personality, prefix and prologue.
    for (const Value *operand : symbol.operand_values())
      value(operand, kind);
    if (auto *function = dyn_cast<Function>(&symbol))
      for (const Instruction &each : instructions(*function))
        instruction(each);
  }

private:
  void instruction(const Instruction &instruction) {
    auto *call = dyn_cast<CallBase>(&instruction);
    for (const Use &operand : instruction.operands()) {
      value(operand, call && call->isCallee(&operand) ? REFERENCE_CALL : REFERENCE_ADDRESS);
      if (!isa<IntrinsicInst>(instruction) || !call->isArgOperand(&operand))
        continue;
      auto *argument = dyn_cast<GlobalValue>(operand->stripPointerCasts());
      if (argument && !argument->isDeclaration() && readsDefinition(*call, *argument))
        add(*argument, REFERENCE_INTRINSIC);
    }
  }

  void value(const Value *root, ReferenceKind kind) {
    SmallVector<const Value *, 8> pending{root};
    while (!pending.empty()) {
      auto *constant = dyn_cast_or_null<Constant>(pending.pop_back_val());
      if (!constant || isa<ConstantData>(constant))
        continue;
      if (auto *symbol = dyn_cast<GlobalValue>(constant))
        add(*symbol, kind);
      else if (auto *label = dyn_cast<BlockAddress>(constant))
        add(*label->getFunction(), REFERENCE_BLOCK_ADDRESS);
      else if (seen.insert({constant, unsigned(kind)}).second)
        append_range(pending, reverse(constant->operand_values()));
    }
  }

  SymbolTable &table;
  uint32_t source;
  SmallDenseSet<std::pair<const Constant *, unsigned>, 16> seen;
};

SymbolTable::SymbolTable(Module &module) {
  auto addRows = [&](auto &&list) {
    for (GlobalValue &symbol : list) {
      rows[&symbol] = symbols_.size();
      symbols_.push_back(&symbol);
    }
  };
  addRows(module.globals());
  addRows(module.functions());
  addRows(module.aliases());
  addRows(module.ifuncs());

  DenseMap<const Comdat *, const GlobalValue *> firstMembers;
  for (auto [row, symbol] : enumerate(symbols_)) {
    starts.push_back(references_.size());
    Scan scan(*this, row);
    scan.definition(*symbol);
    if (auto *object = dyn_cast<GlobalObject>(symbol); object && object->hasComdat())
      if (auto [first, fresh] = firstMembers.try_emplace(object->getComdat(), object); !fresh)
        scan.add(*first->second, REFERENCE_COMDAT);
  }
  starts.push_back(references_.size());
}

StringRef linkageName(GlobalValue::LinkageTypes linkage) { return LINKAGES[linkageIndex(linkage)].second; }

std::optional<GlobalValue::LinkageTypes> linkageNamed(StringRef name) {
  auto *found = find_if(LINKAGES, [&](auto &entry) { return entry.second == name; });
  return found == std::end(LINKAGES) ? std::nullopt : std::optional(found->first);
}

} // namespace irgym

using namespace irgym;

extern "C" void irgym_linkage_names(Sink names) {
  for (auto &entry : LINKAGES)
    names(entry.second);
}

// `symbols` gets five numbers a row and `references` three, in the order that symbols.rs reads them.
extern "C" void irgym_symbols(LLVMModuleRef module, Sink names, Sink symbols, Sink references) {
  SymbolTable table(*unwrap(module));
  IntEqClasses groups(table.symbols().size());
  std::vector<uint32_t> numbers;
  for (const Reference &reference : table.references()) {
    numbers.insert(numbers.end(), {reference.source, reference.target, uint32_t(reference.kind)});
    if (reference.kind > REFERENCE_ADDRESS)
      groups.join(reference.source, reference.target);
  }
  references(std::exchange(numbers, {}));
  for (auto [row, symbol] : enumerate(table.symbols())) {
    auto *function = dyn_cast<Function>(symbol);
    uint32_t kind = isa<GlobalVariable>(symbol) ? SYMBOL_VARIABLE
                    : function                  ? SYMBOL_FUNCTION
                    : isa<GlobalAlias>(symbol)  ? SYMBOL_ALIAS
                                                : SYMBOL_IFUNC;
    uint32_t instructions = function ? function->getInstructionCount() : 0;
    names(symbol->getName());
    numbers.insert(numbers.end(), {kind, linkageIndex(symbol->getLinkage()), !symbol->isDeclaration(), instructions,
                                   groups.findLeader(row)});
  }
  symbols(numbers);
}
