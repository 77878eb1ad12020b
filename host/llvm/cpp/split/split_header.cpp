#include "split/split_header.h"

#include "facts/symbols.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace irgym {
namespace {

constexpr uint32_t VERSION = 1;
// Stands for an absent number. A null operand would not do: `strip-nonlinetable-debuginfo` drops those.
constexpr uint32_t NONE = UINT32_MAX;

// Reads a tuple's operands in turn. One that is absent or of the wrong kind sets `damaged` and gives a blank.
class Fields {
public:
  Fields(const Metadata *tuple, bool &damaged) : damaged(damaged) {
    if (auto *node = dyn_cast_or_null<MDTuple>(tuple))
      rest = node->operands();
    else
      damaged = true;
  }

  bool more() const { return !rest.empty() && !damaged; }
  Fields tuple() { return {next<MDTuple>(), damaged}; }

  template <class Kind> Kind *next() {
    Kind *field = rest.empty() ? nullptr : dyn_cast_or_null<Kind>(rest.consume_front().get());
    damaged |= !field;
    return field;
  }

  std::string text() {
    auto *field = next<MDString>();
    return field ? field->getString().str() : "";
  }

  uint32_t number(uint32_t most = NONE) {
    auto *field = mdconst::dyn_extract_or_null<ConstantInt>(next<ConstantAsMetadata>());
    bool valid = field && field->getValue().ule(most);
    damaged |= !valid;
    return valid ? field->getZExtValue() : 0;
  }

  std::optional<uint32_t> numberBelow(uint32_t limit) {
    uint32_t value = number();
    damaged |= value != NONE && value >= limit;
    return value < limit ? std::optional(value) : std::nullopt;
  }

  SymbolRecord symbol(uint32_t pieces) {
    SymbolRecord record;
    record.nameInPieces = text();
    record.name = text();
    record.piece = numberBelow(pieces);
    auto linkage = linkageNamed(text());
    damaged |= !linkage;
    record.linkage = linkage.value_or(GlobalValue::ExternalLinkage);
    record.visibility = GlobalValue::VisibilityTypes(number(GlobalValue::ProtectedVisibility));
    record.storage = GlobalValue::DLLStorageClassTypes(number(GlobalValue::DLLExportStorageClass));
    record.unnamedAddress = GlobalValue::UnnamedAddr(number(uint32_t(GlobalValue::UnnamedAddr::Global)));
    record.dsoLocal = number(1);
    if (auto selection = numberBelow(Comdat::SameSize + 1))
      record.selection = Comdat::SelectionKind(*selection);
    record.comdat = text();
    return record;
  }

private:
  ArrayRef<MDOperand> rest;
  bool &damaged;
};

} // namespace

SymbolRecord SymbolRecord::of(const GlobalValue &symbol) {
  SymbolRecord record;
  record.name = symbol.getName();
  record.linkage = symbol.getLinkage();
  record.visibility = symbol.getVisibility();
  record.storage = symbol.getDLLStorageClass();
  record.unnamedAddress = symbol.getUnnamedAddr();
  record.dsoLocal = symbol.isDSOLocal();
  if (auto *object = dyn_cast<GlobalObject>(&symbol); object && object->hasComdat()) {
    record.selection = object->getComdat()->getSelectionKind();
    record.comdat = object->getComdat()->getName();
  }
  return record;
}

void SymbolRecord::restore(GlobalValue &symbol) const {
  symbol.setLinkage(linkage);
  symbol.setVisibility(visibility);
  symbol.setDLLStorageClass(storage);
  symbol.setDSOLocal(dsoLocal);
  // `globalopt` marks an address insignificant when one piece doesn't compare it, which says nothing of the others.
  // `constmerge` takes the mark away for a reason that still holds.
  symbol.setUnnamedAddr(GlobalValue::getMinUnnamedAddr(unnamedAddress, symbol.getUnnamedAddr()));
  if (auto *object = dyn_cast<GlobalObject>(&symbol); object && selection) {
    object->setComdat(symbol.getParent()->getOrInsertComdat(comdat));
    object->getComdat()->setSelectionKind(*selection);
  }
}

void Header::addTo(Module &piece) const {
  LLVMContext &context = piece.getContext();
  auto text = [&](StringRef value) -> Metadata * { return MDString::get(context, value); };
  auto number = [&](uint32_t value) -> Metadata * {
    return ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), value));
  };
  auto tuple = [&](ArrayRef<Metadata *> fields) { return MDTuple::get(context, fields); };
  auto list = [&](auto &items, auto write) {
    SmallVector<Metadata *> fields;
    for (auto &item : items)
      fields.push_back(write(item));
    return tuple(fields);
  };
  auto type = [&](auto &each) {
    return tuple({text(each.first), ConstantAsMetadata::get(PoisonValue::get(each.second))});
  };
  auto identity = [&](auto &each) { return tuple({number(each.first), each.second}); };
  auto symbol = [&](const SymbolRecord &each) {
    return tuple({text(each.nameInPieces), text(each.name), number(each.piece.value_or(NONE)),
                  text(linkageName(each.linkage)), number(each.visibility), number(each.storage),
                  number(uint32_t(each.unnamedAddress)), number(each.dsoLocal),
                  number(each.selection ? uint32_t(*each.selection) : NONE), text(each.comdat)});
  };
  piece.getOrInsertNamedMetadata(HEADERS)->addOperand(
      tuple({number(VERSION), text(program), number(index), number(count), list(types, type),
             list(identities, identity), list(labels, text), list(symbols, symbol)}));
}

Expected<Header> Header::takeFrom(Module &piece) {
  NamedMDNode *headers = piece.getNamedMetadata(HEADERS);
  if (!headers || headers->getNumOperands() == 0)
    return createStringError("it is not a piece from `irgym split`: it has no `!" + HEADERS + "` metadata");
  SmallVector<MDNode *> outer(headers->operands());
  bool damaged = false;
  Fields fields(outer.pop_back_val(), damaged);
  uint32_t version = fields.number();
  if (version > VERSION)
    return createStringError("it is a piece of format version " + Twine(version) + ", and this irgym reads up to " +
                             Twine(VERSION) + ": use a newer irgym");

  Header header;
  header.program = fields.text();
  header.index = fields.number();
  header.count = fields.number();
  for (Fields list = fields.tuple(); list.more();) {
    Fields entry = list.tuple();
    std::string name = entry.text();
    if (auto *value = entry.next<ConstantAsMetadata>(); value && isa<StructType>(value->getType()))
      header.types.emplace_back(name, cast<StructType>(value->getType()));
  }
  for (Fields list = fields.tuple(); list.more();) {
    Fields entry = list.tuple();
    uint32_t number = entry.number();
    if (auto *node = entry.next<MDNode>(); node && node->isDistinct())
      header.identities.emplace_back(number, node);
  }
  for (Fields list = fields.tuple(); list.more();)
    header.labels.push_back(list.text());
  for (Fields list = fields.tuple(); list.more();)
    header.symbols.push_back(list.tuple().symbol(header.count));
  if (damaged || version == 0 || header.index >= header.count ||
      (header.index == 0 && header.labels.size() != header.count))
    return createStringError("its `!" + HEADERS + "` metadata is damaged");

  headers->clearOperands();
  for (MDNode *node : outer)
    headers->addOperand(node);
  if (outer.empty())
    headers->eraseFromParent();
  return header;
}

} // namespace irgym
