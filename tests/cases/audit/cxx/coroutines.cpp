// A generator, and tasks that await each other, throw, and are destroyed half way.
#include <coroutine>

extern "C" int printf(const char *, ...);

namespace {

int alive = 0;

struct Local {
  Local() { ++alive; }
  ~Local() { --alive; }
};

struct Task {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct Return {
    bool await_ready() noexcept { return false; }
    std::coroutine_handle<> await_suspend(Handle done) noexcept { return done.promise().caller; }
    void await_resume() noexcept {}
  };

  struct promise_type {
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    Return final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int given) {
      value = given;
      return {};
    }
    void return_value(int given) { value = given; }
    void unhandled_exception() { value = -1; }

    int value = 0;
    std::coroutine_handle<> caller = std::noop_coroutine();
  };

  explicit Task(Handle handle) : handle(handle) {}
  Task(const Task &) = delete;
  ~Task() { handle.destroy(); }

  bool await_ready() { return false; }
  Handle await_suspend(std::coroutine_handle<> caller) {
    handle.promise().caller = caller;
    return handle;
  }
  int await_resume() { return handle.promise().value; }

  int next() {
    handle.resume();
    return handle.promise().value;
  }

  Handle handle;
};

Task squares(int limit) {
  const Local local;
  int recent[4] = {};
  for (int index = 0; index < limit; ++index) {
    recent[index % 4] = index * index;
    if (index % 3 != 1)
      co_yield recent[index % 4] + recent[(index + 3) % 4];
  }
  co_return 0;
}

Task halve(int value) {
  const Local local;
  if (value % 2 != 0)
    throw value;
  co_return value / 2;
}

Task sum(int limit) {
  int total = 0;
  for (int value = 0; value < limit; ++value)
    total += co_await halve(value);
  co_return total;
}

} // namespace

int main(int count, char **) {
  int total = 0;
  for (Task all = squares(count + 9); !all.handle.done();)
    total += all.next();
  total += squares(50).next();
  const int halves = sum(count + 10).next();
  printf("%d %d %d\n", total, halves, alive);
  return halves != 10 || alive != 0;
}
