// Loops that must not be swapped, fused or flattened, and conditions that must not be merged.
#include <stdio.h>

enum { SIZE = 8 };

static long grid[SIZE * SIZE * 4], square[SIZE][SIZE], sums[SIZE][SIZE];
static unsigned hash = 1;

static void mix(const long *values, int count) {
  for (int index = 0; index < count; ++index)
    hash = hash * 33 + (unsigned)values[index];
}

__attribute__((noinline)) static void triangle(void) {
  for (long row = 1; row < 5; ++row)
    for (long column = 0; (column < row) & (column < 100); ++column)
      grid[column * 5 + row] += 1;
}

__attribute__((noinline)) static long running(void) {
  long total = 0;
  for (long row = 0; row < SIZE; ++row) {
    const long before = total;
    for (long column = 0; column < SIZE; ++column) {
      total += square[column][row];
      sums[column][row] = before;
    }
  }
  return total;
}

__attribute__((noinline)) static long last_empty(void) {
  long found = 0;
  for (long row = 0; row < SIZE; ++row)
    for (long column = 0; column < SIZE; ++column)
      found = square[column][row] % 5 == 0 ? row + 1 : found;
  return found;
}

__attribute__((noinline)) void spread(long *restrict out, long *restrict last) {
  for (long index = 0; index < SIZE; ++index)
    *last = index * index;
  for (long index = 0; index < SIZE; ++index)
    out[index] = *last;
}

__attribute__((noinline)) void ahead(long *restrict out, long *restrict cells) {
  for (long index = 0; index < SIZE; ++index)
    cells[index] = index + 3;
  for (long index = 0; index < SIZE; ++index)
    out[index] = cells[SIZE - 1 - index];
}

__attribute__((noinline)) void narrow(long *cells, unsigned char side) {
  for (unsigned char row = 0; row < side; ++row)
    for (unsigned char column = 0; column < side; ++column)
      cells[(unsigned char)(row * side + column)] += row;
}

__attribute__((noinline)) int has_bit(unsigned mask, unsigned place, int *flag, int *other) {
  if (place < 32 && (mask >> place & 1))
    *flag = 1;
  if (*other)
    *flag = 0;
  if (*other)
    *flag = 0;
  return *flag;
}

__attribute__((noinline)) long checked(const long *cells, int size, int from, int to) {
  long total = 0;
  for (int index = from; index < to; ++index) {
    if (index + 2 < 0 || index + 2 >= size)
      return -total;
    total += cells[index + 2] * (index * 3 + from) + (index + 1L) * to;
  }
  return total;
}

int main(int count, char **words) {
  for (int index = 0; index < SIZE * SIZE && words; ++index)
    square[index / SIZE][index % SIZE] = index * 7 % 23 + count;
  triangle();
  long results[5] = {running(), last_empty(), checked(square[1], SIZE, -2, 5), checked(square[2], SIZE, count, 20)};
  spread(grid + 40, grid + 50);
  ahead(grid + 60, grid + 70);
  narrow(grid, 19 + count);
  for (unsigned place = 28; place < 36; ++place) {
    int flag = 0, other = place == 30;
    results[4] = results[4] * 2 + has_bit(0xd0000001, place, &flag, place == 31 ? &flag : &other);
  }
  mix(results, 5);
  mix(grid, SIZE * SIZE * 4);
  for (int row = 0; row < SIZE; ++row)
    mix(sums[row], SIZE);
  printf("%u\n", hash);
  return 0;
}
