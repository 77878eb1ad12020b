#include "pipeline/stack_usage.h"
#include "pipeline/onlooker.h"

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/Support/MemoryBuffer.h>

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace irgym {
namespace {

struct FrameRecorder : Onlooker {
  static inline char ID;
  FrameRecorder(Sink names, Sink sizes) : Onlooker(ID), names(names), sizes(sizes) {}

  bool runOnMachineFunction(MachineFunction &function) override {
    const uint64_t size = function.getFrameInfo().getStackSize() + function.getFrameInfo().getUnsafeStackSize();
    names(function.getName());
    sizes.send(&size, 1);
    return false;
  }

  Sink names, sizes;
};

} // namespace

Pass *createFrameRecorder(Sink names, Sink sizes) { return new FrameRecorder(names, sizes); }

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
