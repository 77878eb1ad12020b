// The columns of printed IR.
//
// LLVM's printers walk the whole module to get ready: for slots, for comdats and for unnamed types. Printing one
// thing at a time in the plain way is therefore quadratic.
#include "facts/tables.h"

#include <llvm/IR/AssemblyAnnotationWriter.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/IR/ModuleSlotTracker.h>
#include <llvm/IR/TypeFinder.h>
#include <llvm/Support/FormattedStream.h>

using namespace llvm;
using namespace irgym;

namespace {

// Cuts the instructions and globals out of the module's text as it is printed.
struct Cutter : AssemblyAnnotationWriter {
  Cutter(Sink instructions, Sink globals) : instructions(instructions), globals(globals) {}

  void emitInstructionAnnot(const Instruction *, formatted_raw_ostream &stream) override {
    stream.flush();
    text.clear();
  }

  // Called at the end of an instruction or a global. The latter is one line, with any comments above it.
  void printInfoComment(const Value &value, formatted_raw_ostream &stream) override {
    stream.flush();
    if (isa<Instruction>(value))
      instructions(StringRef(text).ltrim(' '));
    else if (isa<GlobalVariable, GlobalAlias, GlobalIFunc>(value))
      globals(StringRef(text).substr(text.rfind('\n') + 1));
    text.clear();
  }

  Sink instructions, globals;
  std::string text;
};

// With no module at hand, LLVM prints an unnamed structure as its address. This puts its number there instead.
class UnnamedTypes {
public:
  explicit UnnamedTypes(const Module &module) : module(module) {}

  std::string numbered(StringRef text) {
    constexpr StringLiteral opening = "%\"type 0x";
    std::string result;
    for (size_t start; (start = text.find(opening)) != StringRef::npos;) {
      StringRef address = text.slice(start, text.find('"', start + opening.size()) + 1);
      if (address.empty())
        break;
      auto number = numbers().find(address);
      result += text.take_front(start);
      result += number == numbers().end() ? address.str() : '%' + std::to_string(number->second);
      text = text.drop_front(start + address.size());
    }
    return result += text;
  }

  static std::string print(const Type *type) {
    std::string text;
    raw_string_ostream stream(text);
    type->print(stream, /*IsForDebug=*/false, /*NoDetails=*/true);
    return text;
  }

private:
  const StringMap<unsigned> &numbers() {
    if (!found) {
      TypeFinder finder;
      finder.run(module, /*onlyNamed=*/false);
      found.emplace();
      for (const StructType *type : finder)
        if (!type->isLiteral() && !type->hasName())
          found->try_emplace(print(type), found->size());
    }
    return *found;
  }

  const Module &module;
  std::optional<StringMap<unsigned>> found;
};

const Function *functionOf(const Value *value) {
  if (const auto *instruction = dyn_cast<Instruction>(value))
    return instruction->getFunction();
  if (const auto *block = dyn_cast<BasicBlock>(value))
    return block->getParent();
  if (const auto *argument = dyn_cast<Argument>(value))
    return argument->getParent();
  return nullptr;
}

} // namespace

extern "C" {

void irgym_data_layout(LLVMModuleRef module, Sink text) { text(unwrap(module)->getDataLayoutStr()); }

void irgym_line_texts(LLVMModuleRef module, Sink instructions, Sink globals) {
  Cutter cutter(instructions, globals);
  raw_string_ostream stream(cutter.text);
  unwrap(module)->print(stream, &cutter);
}

void irgym_value_texts(const Listing *listing, Sink texts) {
  ModuleSlotTracker owner(unwrap(listing->module));
  // A printer that knew the module would search all of it for each constant that mentions an unnamed type.
  ModuleSlotTracker slots(*owner.getMachine(), /*M=*/nullptr);
  UnnamedTypes types(*unwrap(listing->module));
  Numbering numbering(*listing);
  std::string text;
  raw_string_ostream stream(text);
  for (const Value *value : numbering.values.all()) {
    text.clear();
    if (const Function *function = functionOf(value))
      slots.incorporateFunction(*function);
    if (!value->getType()->isVoidTy())
      value->printAsOperand(stream, /*PrintType=*/false, slots);
    texts(types.numbered(text));
  }
}

void irgym_type_texts(const Listing *listing, Sink texts) {
  UnnamedTypes types(*unwrap(listing->module));
  Numbering numbering(*listing);
  for (const Type *type : numbering.types.all())
    texts(types.numbered(UnnamedTypes::print(type)));
}
}
