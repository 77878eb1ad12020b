#pragma once

#include <llvm/IR/DiagnosticInfo.h>

namespace irgym {

// Passes do more work when remarks are wanted, so they are only while someone listens.
bool wantsRemarks();

void noteRemark(const llvm::DiagnosticInfo &info);

} // namespace irgym
