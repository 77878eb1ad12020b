// What the search reads off an object, to steer by. The cost itself always comes from a plugin.
#include "bindings.h"
#include "facts/footprints.h"

#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Object/SymbolSize.h>
#include <llvm/Support/Endian.h>

using namespace llvm;
using namespace llvm::object;

namespace irgym {
namespace {

// A function's section and its offset there.
using Place = std::pair<uint64_t, uint64_t>;

Expected<std::unique_ptr<ObjectFile>> open(StringRef object) {
  return ObjectFile::createObjectFile(MemoryBufferRef(object, "object"));
}

std::optional<Place> placeOf(const SymbolRef &symbol) {
  auto section = expectedToOptional(symbol.getSection());
  auto address = expectedToOptional(symbol.getAddress());
  if (!section || !address || *section == symbol.getObject()->section_end())
    return std::nullopt;
  return Place((*section)->getIndex(), *address);
}

// The size of each function's entry in `.eh_frame`.
std::map<Place, uint64_t> unwindEntries(const ObjectFile &file) {
  std::map<Place, uint64_t> sizes;
  if (!file.isELF())
    return sizes;
  endianness order = file.isLittleEndian() ? endianness::little : endianness::big;
  for (const SectionRef &relocations : file.sections()) {
    auto section = expectedToOptional(relocations.getRelocatedSection());
    if (!section || *section == file.section_end() || expectedToOptional((*section)->getName()) != ".eh_frame")
      continue;
    StringRef bytes = expectedToOptional((*section)->getContents()).value_or("");
    // An entry holds its length, a link to the common entry, and then the function's address.
    std::map<uint64_t, uint64_t> byAddressField;
    for (uint64_t at = 0, size; at + 4 <= bytes.size(); at += size)
      byAddressField[at + 8] = size = 4 + uint64_t(support::endian::read32(bytes.data() + at, order));
    for (const ELFRelocationRef relocation : relocations.relocations()) {
      auto entry = byAddressField.find(relocation.getOffset());
      if (entry == byAddressField.end() || relocation.getSymbol() == file.symbol_end())
        continue;
      if (auto place = placeOf(*relocation.getSymbol()))
        sizes[{place->first, place->second + expectedToOptional(relocation.getAddend()).value_or(0)}] = entry->second;
    }
  }
  return sizes;
}

// How many times a function of RV32 has `c.jal`. Which calls can be that short depends on all the other functions.
unsigned shortCalls(const SymbolRef &function, uint64_t size) {
  const StringRef section = expectedToOptional(cantFail(function.getSection())->getContents()).value_or("");
  const StringRef code = section.substr(cantFail(function.getAddress()), size);
  unsigned count = 0;
  for (size_t at = 0; at + 2 <= code.size(); at += (code[at] & 3) == 3 ? 4 : 2)
    count += (support::endian::read16le(code.data() + at) & 0xe003) == 0x2001;
  return count;
}

} // namespace

Expected<std::map<std::string, double>> price(StringRef object, const Footprints &footprints) {
  auto file = open(object);
  if (!file)
    return file.takeError();
  auto unwind = unwindEntries(**file);
  std::map<std::string, double> prices;
  for (auto [symbol, size] : computeSymbolSizes(**file)) {
    StringRef name = expectedToOptional(symbol.getName()).value_or("");
    if ((*file)->isMachO())
      name.consume_front("_");
    auto footprint = footprints.find(name.str());
    auto place = placeOf(symbol);
    if (footprint == footprints.end() || !place)
      continue;
    const Footprint &extra = footprint->second;
    const uint64_t own = size + extra.tableBytes + extra.bytesElsewhere - extra.relaxedBytes + unwind[*place];
    prices[footprint->first] = own + ((*file)->getArch() == Triple::riscv32 ? 2 * shortCalls(symbol, size) : 0);
  }

  std::map<std::string, unsigned> calls;
  for (const auto &[name, footprint] : footprints)
    for (const std::string &callee : footprint.outlinedCalls)
      ++calls[callee];
  // Outlined code can call outlined code, though never in a circle.
  std::function<double(const std::string &)> whole = [&](const std::string &name) {
    auto own = prices.find(name);
    if (own == prices.end())
      return 0.0;
    double bytes = own->second;
    for (const std::string &callee : footprints.at(name).outlinedCalls)
      bytes += whole(callee) / calls.at(callee);
    return bytes;
  };
  std::map<std::string, double> shared;
  for (const auto &[name, bytes] : prices)
    if (!calls.count(name))
      shared[name] = whole(name);
  return shared;
}

} // namespace irgym

extern "C" bool irgym_linkage(Slice object, Sink defined, Sink undefined, Sink error) {
  auto file = irgym::open(object.text());
  if (!file) {
    error(toString(file.takeError()));
    return false;
  }
  for (const SymbolRef &symbol : (*file)->symbols()) {
    uint32_t flags = expectedToOptional(symbol.getFlags()).value_or(0);
    if (flags & SymbolRef::SF_Global)
      (flags & SymbolRef::SF_Undefined ? undefined : defined)(expectedToOptional(symbol.getName()).value_or(""));
  }
  return true;
}
