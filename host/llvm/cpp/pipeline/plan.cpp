#include "pipeline/plan.h"

#include <llvm/IR/Function.h>
#include <llvm/Support/JSON.h>

using namespace llvm;

namespace irgym {
namespace {

StringRef takeWord(StringRef &words) {
  const auto [word, rest] = words.split('\0');
  words = rest;
  return word;
}

} // namespace

StringRef nameInPlan(const Function &function) { return json::isUTF8(function.getName()) ? function.getName() : ""; }

Plan::Plan(StringRef words) {
  module = readList(words);
  while (!words.empty()) {
    const StringRef name = takeWord(words);
    functions[name] = readList(words);
  }
}

std::vector<Choice> Plan::readList(StringRef &words) {
  std::vector<Choice> list;
  for (StringRef word = takeWord(words); !word.empty(); word = takeWord(words)) {
    const auto [kind, text] = word.split(':');
    list.push_back({kind, text});
    if (auto &texts = anywhere[kind]; !is_contained(texts, text))
      texts.push_back(text);
  }
  return list;
}

const std::vector<Choice> &Plan::choices(const Function *function) const {
  if (function)
    if (auto found = functions.find(nameInPlan(*function)); found != functions.end())
      return found->second;
  return module;
}

SmallVector<StringRef> Plan::texts(const Function *function, StringRef kind) const {
  SmallVector<StringRef> texts;
  for (const Choice &choice : choices(function))
    if (choice.kind == kind)
      texts.push_back(choice.text);
  return texts;
}

bool Plan::has(const Function *function, StringRef kind, StringRef text) const {
  return any_of(choices(function), [&](Choice choice) { return choice.kind == kind && choice.text == text; });
}

std::optional<unsigned> Plan::number(const Function &function, StringRef kind) const {
  auto found = texts(&function, kind);
  unsigned number = 0;
  if (found.empty() || found.back().getAsInteger(10, number))
    return std::nullopt;
  return number;
}

ArrayRef<StringRef> Plan::textsAnywhere(StringRef kind) const {
  const auto found = anywhere.find(kind);
  return found == anywhere.end() ? ArrayRef<StringRef>() : found->second;
}

SmallVector<StringRef> Plan::textsEverywhere(StringRef kind) const {
  SmallVector<StringRef> shared = texts(nullptr, kind);
  for (const auto &function : functions)
    erase_if(shared, [&](StringRef text) {
      return none_of(function.second, [&](Choice choice) { return choice.kind == kind && choice.text == text; });
    });
  return shared;
}

} // namespace irgym
