// Compiled twice, as C or C++, with ME and PEER swapped. Each half tests the other's layouts and calls.
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define JOINED(a, b) a##_##b
#define OF(side, name) JOINED(side, name)

enum small { RED, GREEN };
enum wide { LOW = -1, HIGH = 40000 };
struct config {
  enum small mode;
  char on;
  enum wide range;
  int_fast8_t fast;
  uint_fast16_t count;
  wchar_t letter;
};
struct bits {
  uint8_t a : 3;
  uint32_t b : 17;
  uint16_t : 0;
  int64_t c : 40;
  enum small d : 2;
  char last;
};
struct __attribute__((packed)) frame {
  char kind;
  uint32_t length;
  double value;
};
struct point {
  float x, y, z;
};
struct tiny {
  char a, b, c;
};
struct mixed {
  float f;
  int32_t i;
};
struct big {
  int64_t words[5];
};

#define TYPE(type) sizeof(type), __alignof__(type)
#define FACTS                                                                                                          \
  TYPE(enum small), TYPE(enum wide), TYPE(struct config), TYPE(struct bits), TYPE(struct frame), TYPE(wchar_t),        \
      TYPE(long double), TYPE(int64_t), TYPE(int_fast8_t), TYPE(int_fast16_t), TYPE(max_align_t), TYPE(va_list),       \
      offsetof(struct config, on), offsetof(struct config, letter), offsetof(struct bits, last), (char)-1 > 0,         \
      (wchar_t) - 1 > 0, sizeof(1.0), sizeof(UINT32_C(1))

#define DECLARE(side)                                                                                                  \
  extern const size_t OF(side, facts)[];                                                                               \
  uint32_t OF(side, integers)(int8_t, int64_t, int32_t, uint_least32_t, int_fast8_t, enum small, size_t, intptr_t);    \
  double OF(side, reals)(float, double, struct point, struct mixed);                                                   \
  struct point OF(side, flip)(struct point);                                                                           \
  struct tiny OF(side, turn)(struct tiny, struct big);                                                                 \
  int64_t OF(side, fields)(const struct config *, struct bits, const struct frame *);                                  \
  int OF(side, listed)(int, ...);                                                                                      \
  int OF(side, check)(void);
DECLARE(ME)
DECLARE(PEER)

const size_t OF(ME, facts)[] = {FACTS}; // NOLINT(bugprone-sizeof-expression)

uint32_t OF(ME, integers)(int8_t a, int64_t b, int32_t c, uint_least32_t d, int_fast8_t e, enum small f, size_t g,
                          intptr_t h) {
  return a + (int)(b >> 32) * 10 + c * 100 + d * 1000 + e * 10000 + f * 100000 + g * 1000000 + h * 10000000;
}
double OF(ME, reals)(float a, double b, struct point p, struct mixed m) { return a + b * 2 + p.z * 4 + m.f * m.i; }
struct point OF(ME, flip)(struct point p) {
  struct point flipped = {p.z, p.y, p.x};
  return flipped;
}
struct tiny OF(ME, turn)(struct tiny t, struct big b) {
  struct tiny turned = {t.c, (char)b.words[4], t.a};
  return turned;
}
int64_t OF(ME, fields)(const struct config *c, struct bits b, const struct frame *f) {
  return c->on + c->range + c->count + b.b + b.c + b.d + f->length;
}
int OF(ME, listed)(int count, ...) {
  va_list list;
  va_start(list, count);
  int64_t wide = va_arg(list, int64_t);
  double real = va_arg(list, double);
  va_end(list);
  return count + (int)(wide >> 32) + (int)real;
}

// Returns the number of the first test that fails.
int OF(ME, check)(void) {
  static const struct config config = {GREEN, 1, HIGH, 2, 3, L'x'};
  static const struct frame frame = {1, 0x01020304, 2};
  struct point point = {1, 2, 3};
  struct mixed mixed = {0.5f, 6};
  struct tiny tiny = {1, 2, 3};
  struct big big = {{0, 0, 0, 0, 9}};
  struct bits bits = {5, 70000, -3, GREEN, 0};
  for (size_t i = 0; i < sizeof OF(ME, facts) / sizeof(size_t); i++)
    if (OF(ME, facts)[i] != OF(PEER, facts)[i])
      return 10 + i;
  if (OF(PEER, integers)(-1, 2LL << 32, 3, 4, 5, GREEN, 7, 8) != 87154319)
    return 1;
  if (OF(PEER, reals)(1, 2, point, mixed) != 20)
    return 2;
  if (OF(PEER, flip)(point).x != 3)
    return 3;
  tiny = OF(PEER, turn)(tiny, big);
  if (tiny.a != 3 || tiny.b != 9)
    return 4;
  if (OF(PEER, fields)(&config, bits, &frame) != 1 + 40000 + 3 + 70000 - 3 + 1 + 0x01020304)
    return 5;
  if (OF(PEER, listed)(2, 3LL << 32, (double)4) != 9)
    return 6;
  return 0;
}
