#pragma once

#include <llvm/IR/Value.h>

namespace irgym {

// One word has an instruction's alignment, atomic ordering, volatility, predicate and calling convention.
inline uint64_t flagsOf(const llvm::Value &value) {
  struct Flags : llvm::Value {
    using Value::getSubclassDataFromValue;
  };
  return (value.*&Flags::getSubclassDataFromValue)();
}

} // namespace irgym
