// The global symbols of an object that is not ELF, for the guard on symbols.
#include "bindings.h"

#include <llvm/Object/COFF.h>
#include <llvm/Object/MachO.h>
#include <llvm/Object/Wasm.h>

using namespace llvm;
using namespace llvm::object;

namespace {

// All that a linker goes by besides the name, in words.
std::string traitsOf(const ObjectFile &file, const SymbolRef &symbol, uint32_t flags) {
  std::string traits = flags & SymbolRef::SF_Weak ? "weak" : "strong";
  traits += flags & SymbolRef::SF_Hidden ? ", hidden" : ", visible";
  if (flags & SymbolRef::SF_Undefined)
    return traits;
  if (flags & SymbolRef::SF_Common)
    return traits + ", common, " + std::to_string(symbol.getCommonSize()) + " bytes";
  const bool isFunction = expectedToOptional(symbol.getType()) == SymbolRef::ST_Function;
  traits += isFunction ? ", function" : ", variable";
  // Mach-O and COFF record no sizes.
  if (const auto *wasm = dyn_cast<WasmObjectFile>(&file); wasm && !isFunction)
    traits += ", " + std::to_string(wasm->getSymbolSize(symbol)) + " bytes";
  const section_iterator section = expectedToOptional(symbol.getSection()).value_or(file.section_end());
  if (section == file.section_end())
    return traits;
  traits += ", in ";
  if (const auto *machO = dyn_cast<MachOObjectFile>(&file))
    traits += machO->getSectionFinalSegmentName(section->getRawDataRefImpl()).str() + ",";
  return traits + expectedToOptional(section->getName()).value_or("").str();
}

// COFF makes a constant into a global symbol named for its value, so that the linker keeps one copy. Nothing else can
// name it, and it comes and goes with the code. Nor can anything name a weak symbol's default.
bool isMadeUp(const ObjectFile &file, StringRef name) {
  const std::array<StringRef, 6> prefixes{"__real@", "__xmm@", "__ymm@", "__zmm@", "??_C@", ".weak."};
  return file.isCOFF() && any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

} // namespace

extern "C" bool irgym_global_symbols(Slice object, Sink defined, Sink needed, Sink error) {
  auto file = ObjectFile::createObjectFile(MemoryBufferRef(object.text(), "object"));
  if (!file) {
    error(toString(file.takeError()));
    return false;
  }
  for (const SymbolRef &symbol : (*file)->symbols()) {
    auto flags = symbol.getFlags();
    auto name = symbol.getName();
    if (!flags || !name) {
      error(toString(joinErrors(flags.takeError(), name.takeError())));
      return false;
    }
    if (!(*flags & SymbolRef::SF_Global) || isMadeUp(**file, *name))
      continue;
    const Sink &list = *flags & SymbolRef::SF_Undefined ? needed : defined;
    list(*name);
    list(traitsOf(**file, symbol, *flags));
  }
  return true;
}
