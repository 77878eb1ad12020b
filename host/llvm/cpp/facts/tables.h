// What the tables share: the list of instructions, and the rows of `values` and `value-types`.
#pragma once

#include "bindings.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/MathExtras.h>

namespace irgym {

// Gives each distinct thing the next row when it is first seen.
//
// A slot holds a row and no key, so the table can be sparser than a `DenseMap` and still stay in the cache.
template <typename T> class Rows {
public:
  // These must be distinct, and get the first rows.
  explicit Rows(llvm::SmallVector<const T *, 0> first = {}) : items(std::move(first)) { rebuild(); }

  llvm::ArrayRef<const T *> all() const { return items; }

  uint32_t of(const T *item) {
    uint32_t &slot = slotOf(item);
    return LLVM_LIKELY(slot != vacant) ? slot : add(slot, item);
  }

private:
  static constexpr uint32_t vacant = UINT32_MAX;

  LLVM_ATTRIBUTE_NOINLINE uint32_t add(uint32_t &slot, const T *item) {
    uint32_t row = slot = items.size();
    items.push_back(item);
    if (2 * items.size() > slots.size())
      rebuild();
    return row;
  }

  uint32_t &slotOf(const T *item) {
    size_t index = reinterpret_cast<uintptr_t>(item) * 0x9e3779b97f4a7c15 >> shift;
    while (slots[index] != vacant && items[slots[index]] != item)
      index = (index + 1) & (slots.size() - 1);
    return slots[index];
  }

  void rebuild() {
    unsigned bits = llvm::Log2_64_Ceil(3 * items.size() + 256);
    shift = 64 - bits;
    slots.assign(size_t(1) << bits, vacant);
    for (size_t row = 0; row < items.size(); ++row)
      slotOf(items[row]) = row;
  }

  llvm::SmallVector<const T *, 0> items;
  llvm::SmallVector<uint32_t, 0> slots;
  unsigned shift;
};

// The instruction of a row, for a walk that reads each one's operands. It has memory fetch a later one meanwhile.
inline const llvm::Instruction &withOperands(const Listing &listing, size_t row) {
  constexpr size_t lookAhead = 12;
  const auto *ahead = reinterpret_cast<const char *>(listing.instructions[std::min(row + lookAhead, listing.size - 1)]);
  __builtin_prefetch(ahead);
  // Operands lie just before their instruction.
  __builtin_prefetch(ahead - 2 * sizeof(llvm::Use));
  return *listing.instructions[row];
}

// An index into the names of the kinds of type.
uint8_t kindOfType(const llvm::Type *type);

struct Numbering {
  explicit Numbering(const Listing &listing);

  Rows<llvm::Value> values;
  Rows<llvm::Type> types;
  llvm::SmallVector<uint32_t, 0> valueTypes, globals, operands, immediateCounts, immediates;
};

} // namespace irgym
