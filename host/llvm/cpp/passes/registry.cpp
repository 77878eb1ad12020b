#include "passes/registry.h"
#include "bindings.h"
#include "guards/audit.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>

#include <set>

using namespace llvm;
using namespace irgym;

namespace {

// Another file's statics may be made before this one's.
template <typename T> std::vector<T> &registered() {
  static std::vector<T> all;
  return all;
}

template <typename T> void enrol(const T &entry, StringRef T::*key) {
  std::vector<T> &all = registered<T>();
  all.insert(partition_point(all, [&](const T &other) { return other.*key < entry.*key; }), entry);
}

} // namespace

Registration::Registration(const BackEndPass &pass) noexcept { enrol(pass, &BackEndPass::kind); }
Registration::Registration(const IrEdit &edit) noexcept { enrol(edit, &IrEdit::kinds); }

Checker irgym::verifyAfter(std::string &complaint) { return {nullptr, createVerifierPass(complaint)}; }

const std::vector<BackEndPass> &irgym::backEndPasses() { return registered<BackEndPass>(); }

const MDNode *irgym::claimsOfLink(const Module &module) {
  const NamedMDNode *claims = module.getNamedMetadata("irgym.claimed");
  return claims && claims->getNumOperands() == 1 ? claims->getOperand(0) : nullptr;
}

void irgym::dropClaimsOfLink(Module &module) {
  if (NamedMDNode *claims = module.getNamedMetadata("irgym.claimed"))
    claims->eraseFromParent();
}

void irgym::editIr(IrEdit::Moment moment, Module &module, const Plan &plan) {
  for (const IrEdit &edit : registered<IrEdit>())
    if (edit.moment == moment && any_of(split(edit.kinds, ' '), [&](StringRef kind) { return plan.uses(kind); }))
      edit.edit(module, plan);
}

extern "C" void irgym_own_kinds(Sink kinds) {
  std::set<StringRef> all;
  for (const BackEndPass &pass : backEndPasses())
    all.insert(pass.kind);
  for (const IrEdit &edit : registered<IrEdit>())
    for (const StringRef kind : split(edit.kinds, ' '))
      all.insert(kind);
  for (const StringRef kind : all)
    kinds(kind);
}
