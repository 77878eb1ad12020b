// Throws through destructors, loops, virtual calls and constructors, and rethrows.
extern "C" int printf(const char *, ...);

namespace {

unsigned trail = 1;
void mark(unsigned step) { trail = trail * 31 + step; }

struct Guard {
  explicit Guard(int id) : id(id) { mark(id); }
  ~Guard() { mark(100 + id); }
  int id;
};

struct Fault {
  virtual ~Fault() = default;
  virtual int code() const { return 1; }
};

struct Overflow : Fault {
  explicit Overflow(int by) : by(by) {}
  int code() const override { return by; }
  int by;
};

struct Cell {
  Cell() {
    if (++made == 4)
      throw Overflow(made);
  }
  ~Cell() { mark(7); }
  static inline int made = 0;
};

__attribute__((noinline)) int check(int value) {
  if (value % 5 == 3)
    throw value;
  if (value % 7 == 6)
    throw Overflow(value);
  return value * 2;
}

int descend(int depth) {
  const Guard guard(depth);
  return depth == 0 ? check(3) : descend(depth - 1) + 1;
}

int relay(int value) {
  try {
    const Guard guard(value);
    return check(value);
  } catch (const Fault &fault) {
    mark(fault.code());
    throw;
  }
}

int lazy(int value) {
  static const int first = check(value);
  return first;
}

} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): each call can throw only what its handlers catch.
int main(int count, char **) {
  int total = 0, caught = 0;
  for (int value = count; value < 40; ++value) {
    try {
      total += relay(value);
    } catch (int thrown) {
      total -= thrown;
      ++caught;
    } catch (const Fault &fault) {
      total += 1000 * fault.code();
      ++caught;
    }
  }
  try {
    descend(count + 3);
  } catch (...) {
    ++caught;
  }
  try {
    const Cell cells[6];
  } catch (const Overflow &fault) {
    total += fault.code();
  }
  for (int value = 3; value < 6; ++value) {
    try {
      total += lazy(value);
    } catch (int) {
      ++caught;
    }
  }
  printf("%d %d %u\n", total, caught, trail);
  return caught == 14 ? 0 : 1;
}
