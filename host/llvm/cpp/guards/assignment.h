// Checks a pass that changes which register each value is assigned, between the allocator and the rewriter.
#pragma once

#include "passes/registry.h"

#include <llvm/MC/MCRegister.h>

#include <string>
#include <vector>

namespace llvm {
class MachineFunction;
class VirtRegMap;
} // namespace llvm

namespace irgym {

// For each virtual register, its physical one. It has none if it is unused, or left to a later round of allocation.
using Assignment = std::vector<llvm::MCRegister>;

Assignment assignmentOf(const llvm::VirtRegMap &map);

// Why the function would go wrong with the map's assignment in place of the allocator's. Empty if it would not.
std::string faultInAssignment(const llvm::MachineFunction &function, const Assignment &allocated,
                              const llvm::VirtRegMap &map);

Checker createAssignmentChecker(std::string &complaint);

} // namespace irgym
