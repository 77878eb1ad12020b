// Each construct that a function pass looks for is in one function, and missing from the others.
struct pair {
  int first, second;
};

int plain(int x) { return x + 1; }

int slots(int x) {
  struct pair pair = {x, x + 1};
  return pair.first * pair.second;
}

int loops(const int *values, int count, int limit) {
  int sum = 0;
  for (int i = 0; i < count; i++)
    for (int j = 0; j < 4; j++)
      sum += limit > 3 ? values[i] * j : limit;
  return sum;
}

int jumps_back(int x) {
  goto test;
again:
  x -= 3;
test:
  if (x > 10)
    goto again;
  return x;
}

void costly(long long *to) {
  to[0] += 0x123456789abcLL;
  to[1] ^= 0x123456789abdLL;
  to[2] |= 0x123456789abcLL;
}

int divides(int a, int b, int *rest) {
  int quotient = a / b;
  if (quotient > 3)
    *rest = a % b;
  return quotient;
}

int converts(unsigned char a, unsigned char b) { return (int)((float)a + (float)b); }

int counts(_Atomic int *counter) { return (*counter)++; }

int chooses(int x) {
  switch (x) {
  case 1:
    return plain(x);
  case 5:
    return slots(x);
  case 9:
    return jumps_back(x);
  default:
    return 0;
  }
}

_Bool equal(const struct pair a[static 1], const struct pair b[static 1]) {
  return a->first == b->first && a->second == b->second;
}

static int (*callback)(int) = plain;
void choose(void) { callback = slots; }
int calls_back(int x) { return callback(x); }
