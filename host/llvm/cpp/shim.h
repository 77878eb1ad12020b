// What the shims share. Each `extern "C"` function has its Rust declaration in the module of the same name.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/IR/Module.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace irgym {

// Bytes that Rust lends for one call.
struct Slice {
  const char *data;
  size_t size;

  llvm::StringRef text() const { return {data, size}; }
};

// Hands bytes to Rust, which copies them.
struct Sink {
  void *context;
  void (*receive)(void *context, const char *data, size_t size);

  void operator()(llvm::StringRef bytes) const { receive(context, bytes.data(), bytes.size()); }

  template <typename T> void operator()(const std::vector<T> &column) const { send(column.data(), column.size()); }

  template <typename T> void operator()(const llvm::SmallVector<T, 0> &column) const {
    send(column.data(), column.size());
  }

  template <typename T> void send(const T *rows, size_t count) const {
    receive(context, reinterpret_cast<const char *>(rows), count * sizeof(T));
  }
};

// Records the running pass for the report of a crash or a hang. An empty name means that none runs.
void enterPass(llvm::StringRef name);

} // namespace irgym
