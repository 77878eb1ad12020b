// Says what LLVM was doing when it takes the process down.
#include "ir/lifeline.h"
#include "bindings.h"

#include <llvm/Support/ErrorHandling.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <unistd.h>

namespace {

// Fixed buffers, because a signal handler cannot trust the heap.
struct Label {
  char text[256];
  std::atomic<size_t> size{0};

  void set(llvm::StringRef value) {
    size_t kept = std::min(value.size(), sizeof text);
    std::copy_n(value.data(), kept, text);
    size.store(kept, std::memory_order_release);
  }
  llvm::StringRef get() const { return {text, size.load(std::memory_order_acquire)}; }
};

Label mark, activity, pass;
std::atomic<uint64_t> passesStarted{0};

void say(llvm::StringRef text) { [[maybe_unused]] ssize_t ignored = write(STDERR_FILENO, text.data(), text.size()); }

} // namespace

void irgym::enterPass(llvm::StringRef name) {
  pass.set(name);
  passesStarted.store(passesStarted.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

extern "C" {

void irgym_set_activity(Slice what) { activity.set(what.text()); }

uint64_t irgym_passes_started() { return passesStarted.load(std::memory_order_relaxed); }

void irgym_report_death() {
  if (activity.get().empty())
    return;
  say("\n");
  say(mark.get());
  if (pass.get().empty()) {
    say(activity.get());
  } else {
    say("the pass ");
    say(pass.get());
  }
  say("\n");
}

void irgym_exit(int status) { _exit(status); }

void irgym_report_crashes(Slice deathMark) {
  mark.set(deathMark.text());
  auto fatal = [](void *, const char *reason, bool) {
    say("LLVM ERROR: ");
    say(reason);
    irgym_report_death();
    _exit(1);
  };
  llvm::install_fatal_error_handler(fatal);
  llvm::install_bad_alloc_error_handler(fatal);

  struct sigaction action = {};
  // Rust's runtime has set up an alternate stack, so a stack overflow is reported too.
  action.sa_flags = SA_ONSTACK | SA_NODEFER;
  action.sa_handler = [](int number) {
    irgym_report_death();
    signal(number, SIG_DFL);
    raise(number);
  };
  for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT})
    sigaction(number, &action, nullptr);
}
}
