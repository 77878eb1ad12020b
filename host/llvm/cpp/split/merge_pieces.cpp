#include "split/merge_pieces.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace irgym {
namespace {

constexpr size_t MOST_LISTED = 10;

Error checkOneProgram(ArrayRef<Piece> pieces) {
  // The stranger is the piece that disagrees with most of the others.
  StringMap<size_t> votes;
  for (const Piece &piece : pieces)
    ++votes[piece.header.program];
  const Piece &usual = *max_element(
      pieces, [&](const Piece &a, const Piece &b) { return votes[a.header.program] < votes[b.header.program]; });
  for (const Piece &piece : pieces) {
    if (piece.header.program == usual.header.program && piece.header.count == usual.header.count)
      continue;
    StringRef own = piece.module->getSourceFileName(), other = usual.module->getSourceFileName();
    std::string detail = own == other ? ("they come from different versions or different splits of " + own).str()
                                      : ("the first comes from " + own + ", the second from " + other).str();
    return createStringError(piece.name + " and " + usual.name + " are pieces of different programs: " + detail);
  }
  return Error::success();
}

// `pieces` are sorted by index.
Error checkEachOnce(ArrayRef<Piece> pieces) {
  const Header &first = pieces.front().header;
  auto describe = [&](uint32_t index) {
    std::string label = first.index == 0 ? first.labels[index] : index == 0 ? "globals" : "";
    return "piece " + utostr(index) + (label.empty() ? "" : " (" + label + ")");
  };
  for (auto [a, b] : zip(pieces, pieces.drop_front()))
    if (a.header.index == b.header.index)
      return createStringError(describe(a.header.index) + " is given twice: as " + a.name + " and as " + b.name);
  size_t absent = first.count - pieces.size();
  if (absent == 0)
    return Error::success();
  std::vector<std::string> listed;
  ArrayRef<Piece> rest = pieces;
  for (uint32_t index = 0; index < first.count && listed.size() < MOST_LISTED; ++index)
    if (!rest.empty() && rest.front().header.index == index)
      rest = rest.drop_front();
    else
      listed.push_back(describe(index));
  std::string more = absent > listed.size() ? " and " + utostr(absent - listed.size()) + " more" : "";
  return createStringError(Twine(absent) + " of the " + Twine(first.count) + " pieces of " +
                           pieces.front().module->getSourceFileName() + (absent == 1 ? " is" : " are") +
                           " missing: " + join(listed, ", ") + more);
}

} // namespace

Error arrange(std::vector<Piece> &pieces) {
  if (pieces.empty())
    return createStringError("no pieces were given");
  if (Error mixed = checkOneProgram(pieces))
    return mixed;
  stable_sort(pieces, [](const Piece &a, const Piece &b) { return a.header.index < b.header.index; });
  return checkEachOnce(pieces);
}

} // namespace irgym
