#include "split/lent_assembly.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace irgym {
namespace {

constexpr StringLiteral opening = "/* lent by irgym split */\n", closing = "/* end of the loan */\n";

// Such as `.equ LIMIT, 4` and `count .req r4`. One that starts with a symbol's name may be an alias, which is code.
bool namesConstant(StringRef directive, StringRef rest) {
  const StringRef value = rest.split(',').second.ltrim(" \t(-~");
  const bool isNumber = !value.empty() && isDigit(value.front());
  return directive == ".equ" || directive == ".equiv" || (directive == ".set" && isNumber) || rest.starts_with(".req");
}

} // namespace

std::string assemblyToLend(StringRef assembly) {
  std::string lent;
  for (size_t start = 0, depth = 0; start < assembly.size();) {
    const size_t end = std::min(assembly.find_first_of(";\n", start), assembly.size());
    const auto [directive, rest] = getToken(assembly.slice(start, end));
    depth += directive == ".macro";
    if (depth > 0 || namesConstant(directive, rest.ltrim())) {
      depth -= depth > 0 && (directive == ".endm" || directive == ".endmacro");
      lent += assembly.slice(start, end);
      lent += depth > 0 && end < assembly.size() ? assembly[end] : '\n';
    }
    start = end + 1;
  }
  return lent.empty() ? lent : (opening + lent + closing).str();
}

std::string withoutLentAssembly(StringRef assembly) {
  const auto [before, rest] = assembly.split(opening);
  return (before + rest.rsplit(closing).second).str();
}

} // namespace irgym
