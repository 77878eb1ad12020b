// LLVM's own advisor runs first at each call, and the question goes on only if either answer is legal.
#include "pipeline/advisor.h"
#include "pipeline/call_site.h"

#include <llvm/Analysis/InlineAdvisor.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ReplayInlineAdvisor.h>

using namespace llvm;
using namespace irgym;

namespace {

// Inlining every call can double the code at each level of calls. So what is inlined against LLVM's advice may come to
// this many instructions, and this many times the module's own.
constexpr int64_t leastRoom = 20'000, growth = 10;

struct Consultation {
  Consultant consultant;
  // Goes up whenever the module may have changed.
  uint64_t version = 0;
  std::optional<int64_t> room;
};

thread_local std::optional<Consultation> consultation;

RawSlice lend(StringRef text) { return {text.data(), text.size()}; }

class Advisor : public InlineAdvisor {
public:
  Advisor(Module &module, FunctionAnalysisManager &analyses, const InlineParams &parameters, InlineContext context,
          Consultation &current)
      : InlineAdvisor(module, analyses, context), stock(module, analyses, parameters, context), graph(module),
        current(current), room(current.room ? *current.room : current.room.emplace(roomIn(module))) {}

  void onPassEntry(LazyCallGraph::SCC *) override { noteChange(); }

private:
  static int64_t roomIn(const Module &module) { return leastRoom + growth * module.getInstructionCount(); }

  std::unique_ptr<InlineAdvice> getAdviceImpl(CallBase &call) override {
    std::unique_ptr<InlineAdvice> advice = stock.getAdvice(call);
    const bool usual = advice->isInliningRecommended();
    const bool answer = isOpen(call, usual) ? ask(call, usual) : usual;
    if (answer)
      noteChange();
    if (answer == usual)
      return advice;
    advice->recordUnattemptedInlining();
    room -= answer ? call.getCalledFunction()->getInstructionCount() : 0;
    answer ? remark<OptimizationRemark>(call, "inline") : remark<OptimizationRemarkMissed>(call, "keep");
    return std::make_unique<InlineAdvice>(this, call, getCallerORE(call), answer);
  }

  std::unique_ptr<InlineAdvice> getMandatoryAdvice(CallBase &call, bool advice) override {
    noteChange();
    return InlineAdvisor::getMandatoryAdvice(call, advice);
  }

  bool isOpen(CallBase &call, bool usual) {
    const Function &caller = *call.getCaller(), &callee = *call.getCalledFunction();
    // A named section may be in RAM, so that flash can be erased. Where its code ends up is then no matter of size.
    if (&caller == &callee || caller.getSection() != callee.getSection() ||
        getMandatoryKind(call, FAM, getCallerORE(call)) != MandatoryInliningKind::NotMandatory)
      return false;
    return usual || (room > 0 && costEstimate(call, FAM));
  }

  bool ask(CallBase &call, bool usual) {
    const CallSite site{call, FAM, graph};
    const Question question{&site, lend(call.getCaller()->getName()), lend(call.getCalledFunction()->getName()),
                            current.version, usual};
    return current.consultant.decide(current.consultant.context, &question);
  }

  template <typename Remark> void remark(CallBase &call, StringRef verb) {
    getCallerORE(call).emit([&] {
      return Remark("inline", "Advised", &call)
             << "the advisor chose to " << verb << " the call of '" << ore::NV("Callee", call.getCalledFunction())
             << "' in '" << ore::NV("Caller", call.getCaller()) << "'";
    });
  }

  void noteChange() {
    ++current.version;
    graph.size.reset();
  }

  DefaultInlineAdvisor stock;
  CallGraphFacts graph;
  Consultation &current;
  int64_t &room;
};

InlineAdvisor *create(Module &module, FunctionAnalysisManager &analyses, InlineParams parameters, InlineContext where) {
  return consultation ? new Advisor(module, analyses, parameters, where, *consultation) : nullptr;
}

} // namespace

bool irgym::isConsulting() { return consultation.has_value(); }

void irgym::registerAdvisor(ModuleAnalysisManager &analyses) {
  analyses.registerPass([] { return PluginInlineAdvisorAnalysis(create); });
}

void irgym::provideAdvisor(Module &module, ModuleAnalysisManager &analyses) {
  auto &holder = analyses.getResult<InlineAdvisorAnalysis>(module);
  if (!holder.getAdvisor())
    holder.tryCreate(getInlineParams(), InliningAdvisorMode::Default, {},
                     {ThinOrFullLTOPhase::None, InlinePass::CGSCCInliner});
}

extern "C" void irgym_consult(const Consultant *consultant) {
  consultation.reset();
  if (consultant)
    consultation = Consultation{*consultant, 0, std::nullopt};
}
