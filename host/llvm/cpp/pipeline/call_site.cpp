// MLGO's features of a call. None of LLVM's analyses is asked for but those that its own inliner has just used, since
// later passes act differently when one is cached.
#include "pipeline/call_site.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Analysis/InlineCost.h>
#include <llvm/Analysis/InlineModelFeatureMaps.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;
using namespace irgym;

namespace {

struct Counts {
  explicit Counts(const Function &function) : users(function.getNumUses() + !function.hasLocalLinkage()) {
    for (const BasicBlock *block : depth_first(&function)) {
      const Instruction *last = block->getTerminator();
      ++blocks;
      if (isa<SwitchInst>(last) || (isa<BranchInst>(last) && last->getNumSuccessors() == 2))
        conditionalBlocks += last->getNumSuccessors();
    }
  }

  int64_t users, blocks = 0, conditionalBlocks = 0;
};

// The inliner empties a function that it has made dead, and removes it later.
bool isRemoved(const Function &function) {
  return function.isDiscardableIfUnused() && function.use_empty() && isa<UnreachableInst>(function.front().front());
}

std::pair<int64_t, int64_t> sizeOf(const Module &module) {
  int64_t nodes = 0, edges = 0;
  for (const Function &function : module)
    if (!function.isDeclaration() && !isRemoved(function)) {
      ++nodes;
      edges += count_if(function.uses(), [](const Use &use) {
        const auto *call = dyn_cast<CallBase>(use.getUser());
        return call && call->isCallee(&use);
      });
    }
  return {nodes, edges};
}

auto assumptionsOf(FunctionAnalysisManager &analyses) {
  return [&](Function &function) -> AssumptionCache & { return analyses.getResult<AssumptionAnalysis>(function); };
}

} // namespace

CallGraphFacts::CallGraphFacts(Module &module) {
  const CallGraph graph(module);
  for (auto group = scc_begin(&graph); !group.isAtEnd(); ++group) {
    unsigned height = 0;
    for (const CallGraphNode *node : *group)
      for (const auto &[call, target] : *node)
        if (const Function *callee = target->getFunction(); callee && heights.contains(callee->getName()))
          height = std::max(height, heights[callee->getName()] + 1);
    for (const CallGraphNode *node : *group)
      if (const Function *function = node->getFunction(); function && !function->isDeclaration())
        heights[function->getName()] = height;
  }
}

std::optional<int> irgym::costEstimate(CallBase &call, FunctionAnalysisManager &analyses) {
  return getInliningCostEstimate(call, analyses.getResult<TargetIRAnalysis>(*call.getCalledFunction()),
                                 assumptionsOf(analyses));
}

extern "C" {

void irgym_feature_names(Sink names) {
#define NAME_OF(TYPE, SHAPE, NAME, MEANING) names(#NAME);
  INLINE_COST_FEATURE_ITERATOR(NAME_OF)
  INLINE_FEATURE_ITERATOR(NAME_OF)
#undef NAME_OF
}

void irgym_site_features(const CallSite *site, Sink sink) {
  CallBase &call = site->call;
  const Function &caller = *call.getCaller();
  Function &callee = *call.getCalledFunction();
  const auto costs =
      getInliningCostFeatures(call, site->analyses.getResult<TargetIRAnalysis>(callee), assumptionsOf(site->analyses));
  std::vector<int64_t> features(static_cast<size_t>(FeatureIndex::callee_embedding));
  copy(costs.value_or(InlineCostFeatures()), features.begin());

  const auto size = site->graph.size ? *site->graph.size : site->graph.size.emplace(sizeOf(*call.getModule()));
  const Counts ofCaller(caller), ofCallee(callee);
  auto set = [&](FeatureIndex index, int64_t value) { features[size_t(index)] = value; };
  set(FeatureIndex::callee_basic_block_count, ofCallee.blocks);
  set(FeatureIndex::callsite_height, site->graph.heights.lookup(caller.getName()));
  set(FeatureIndex::node_count, size.first);
  set(FeatureIndex::nr_ctant_params, count_if(call.args(), [](const Use &use) { return isa<Constant>(use); }));
  set(FeatureIndex::cost_estimate, costEstimate(call, site->analyses).value_or(0));
  set(FeatureIndex::edge_count, size.second);
  set(FeatureIndex::caller_users, ofCaller.users);
  set(FeatureIndex::caller_conditionally_executed_blocks, ofCaller.conditionalBlocks);
  set(FeatureIndex::caller_basic_block_count, ofCaller.blocks);
  set(FeatureIndex::callee_conditionally_executed_blocks, ofCallee.conditionalBlocks);
  set(FeatureIndex::callee_users, ofCallee.users);
  set(FeatureIndex::is_callee_avail_external, callee.hasAvailableExternallyLinkage());
  set(FeatureIndex::is_caller_avail_external, caller.hasAvailableExternallyLinkage());
  sink(features);
}

SiteRows irgym_site_rows(const CallSite *site) {
  SiteRows next{}, found{};
  for (const Function &function : *site->call.getModule()) {
    if (&function == site->call.getCaller())
      found.caller = next.caller;
    if (&function == site->call.getCalledFunction())
      found.callee = next.caller;
    ++next.caller;
    for (const BasicBlock &block : function) {
      if (&block == site->call.getParent()) {
        found.block = next.block;
        found.instruction = next.instruction + std::distance(block.begin(), std::as_const(site->call).getIterator());
      }
      ++next.block;
      next.instruction += block.size();
    }
  }
  return found;
}

void irgym_site_bitcode(const CallSite *site, Sink bytes) {
  // The module inliner empties a dead function long before it deletes it. Only as a declaration is that valid IR.
  std::vector<std::tuple<Function *, GlobalValue::LinkageTypes, Comdat *>> emptied;
  for (Function &function : *site->call.getModule())
    if (function.isDeclaration() && !function.hasValidDeclarationLinkage()) {
      emptied.emplace_back(&function, function.getLinkage(), function.getComdat());
      function.setLinkage(GlobalValue::ExternalLinkage);
      function.setComdat(nullptr);
    }
  irgym_write_bitcode(wrap(site->call.getModule()), bytes);
  for (const auto &[function, linkage, comdat] : emptied) {
    function->setLinkage(linkage);
    function->setComdat(comdat);
  }
}
}
