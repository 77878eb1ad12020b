// The two ends of an experiment on a link: an object that hides some of its symbols, and the image that comes of it.
#include "bindings.h"

#include <llvm/ObjCopy/ConfigManager.h>
#include <llvm/ObjCopy/ObjCopy.h>
#include <llvm/Object/ELFObjectFile.h>

using namespace llvm;
using namespace llvm::object;

namespace {

Error localize(StringRef object, ArrayRef<StringRef> names, raw_ostream &result) {
  auto binary = createBinary(MemoryBufferRef(object, "object"));
  if (!binary)
    return binary.takeError();
  objcopy::ConfigManager config;
  for (const StringRef name : names)
    if (Error error = config.Common.SymbolsToLocalize.addMatcher(
            objcopy::NameOrPattern::create(name, objcopy::MatchStyle::Literal, [](Error error) { return error; })))
      return error;
  return objcopy::executeObjcopyOnBinary(config, **binary, result);
}

void describeImage(StringRef image, raw_ostream &description) {
  const auto file = expectedToOptional(ObjectFile::createObjectFile(MemoryBufferRef(image, "image")));
  const auto *elf = file ? dyn_cast<ELFObjectFileBase>(file->get()) : nullptr;
  // In anything else, such as an archive, the symbols themselves may count.
  if (!elf || elf->isRelocatableObject()) {
    description << image;
    return;
  }
  description << expectedToOptional(elf->getStartAddress()).value_or(0);
  for (const ELFSectionRef section : elf->sections()) {
    // A build ID hashes the symbol table too.
    if (!(section.getFlags() & ELF::SHF_ALLOC) || expectedToOptional(section.getName()) == ".note.gnu.build-id")
      continue;
    description << ' ' << section.getAddress() << ' ' << section.getSize() << ' ';
    if (!section.isVirtual())
      description << expectedToOptional(section.getContents()).value_or("");
  }
}

} // namespace

extern "C" bool irgym_localise(Slice object, Slice names, Sink result, Sink error) {
  SmallString<0> buffer;
  raw_svector_ostream stream(buffer);
  if (Error failure = localize(object.text(), names.names(), stream)) {
    error(toString(std::move(failure)));
    return false;
  }
  result(buffer.str());
  return true;
}

extern "C" void irgym_describe_image(Slice image, Sink description) {
  std::string text;
  raw_string_ostream stream(text);
  describeImage(image.text(), stream);
  description(text);
}
