// Functions whose instructions are the same, and whose types promise different things about aliasing.
#include <stdio.h>

struct Width {
  int value;
};

struct Height {
  int value;
};

static void set_width(struct Width *width, int value) { width->value = value * 3 + 1; }
static void set_height(struct Height *height, int value) { height->value = value * 3 + 1; }

__attribute__((noinline)) int widen(struct Width *seen, struct Width *changed) {
  seen->value = 1;
  set_width(changed, 2);
  return seen->value;
}

__attribute__((noinline)) int heighten(struct Height *seen, struct Height *changed) {
  seen->value = 2;
  set_height(changed, 3);
  return seen->value;
}

int main(void) {
  struct Width width;
  struct Height height;
  const int wide = widen(&width, &width), high = heighten(&height, &height);
  printf("%d %d\n", wide, high);
  return wide != 7 || high != 10;
}
