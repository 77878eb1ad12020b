// Catches what passes print. Standard error itself must stay where it is, for the report of a crash.
#include "bindings.h"

#include <llvm/Support/raw_ostream.h>

using namespace llvm;

namespace {

// LLVM has no setter for it. An explicit instantiation is the one place where C++ may name a private member.
int &descriptorOf(raw_fd_ostream &);
template <int raw_fd_ostream::*member> struct Expose {
  friend int &descriptorOf(raw_fd_ostream &stream) { return stream.*member; }
};
template struct Expose<&raw_fd_ostream::FD>;

} // namespace

extern "C" void irgym_print_to(int descriptor) {
  errs().flush();
  errs().clear_error();
  descriptorOf(errs()) = descriptor;
}
