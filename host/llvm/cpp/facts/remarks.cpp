// Hands optimisation remarks to whoever listens.
#include "facts/remarks.h"
#include "bindings.h"

using namespace llvm;

namespace {

thread_local const RemarkSinks *listener = nullptr;

} // namespace

bool irgym::wantsRemarks() { return listener; }

void irgym::noteRemark(const DiagnosticInfo &info) {
  const auto *remark = dyn_cast<DiagnosticInfoOptimizationBase>(&info);
  if (!listener || !remark || info.getSeverity() != DS_Remark)
    return;
  const DiagnosticLocation place = remark->getLocation();
  listener->kinds(remark->isPassed() ? "passed" : remark->isMissed() ? "missed" : "analysis");
  listener->passes(remark->getPassName());
  listener->names(remark->getRemarkName());
  listener->functions(remark->getFunction().getName());
  listener->messages(remark->getMsg());
  listener->files(place.isValid() ? place.getRelativePath() : "");
  uint32_t count = 0;
  for (const DiagnosticInfoOptimizationBase::Argument &argument : remark->getArgs())
    if (argument.Key != "String") {
      listener->keys(argument.Key);
      listener->values(argument.Val);
      ++count;
    }
  const uint32_t line = place.getLine(), column = place.getColumn();
  listener->lines.send(&line, 1);
  listener->columns.send(&column, 1);
  listener->argument_counts.send(&count, 1);
}

extern "C" void irgym_listen_for_remarks(const RemarkSinks *sinks) { listener = sinks; }
