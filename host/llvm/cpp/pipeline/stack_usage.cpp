#include "pipeline/stack_usage.h"

#include <llvm/Support/MemoryBuffer.h>

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace irgym {

StackUsage::StackUsage(std::string &path) : path(path), asked(path) {
  if (asked.empty())
    return;
  file = memfd_create("stack-usage", MFD_CLOEXEC);
  path = "/proc/self/fd/" + std::to_string(file);
}

StackUsage::~StackUsage() {
  path = asked;
  if (file >= 0)
    close(file);
}

Expected<std::string> StackUsage::read() const {
  if (asked.empty())
    return "";
  const auto text = MemoryBuffer::getFileAsStream(path);
  if (!text)
    return createStringError("cannot collect the stack usage: " + text.getError().message());
  return (*text)->getBuffer().str();
}

} // namespace irgym
