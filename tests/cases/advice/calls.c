// At -Oz LLVM keeps each call of helper, though all but a little of it folds away with a constant.
extern volatile int port;

static int helper(int mode, int value) {
  int steps[8] = {mode, mode + 1, mode * 2, mode * 3, mode - 5, mode ^ 9, mode * 7, mode | 8};
  return steps[mode & 7] / steps[(mode + 2) & 7] + steps[(mode + 4) & 7] % steps[(mode + 5) & 7] + value;
}

int first(int value) { return helper(1, value); }

int second(int value) { return helper(2, value); }

int looped(int count) {
  int sum = 0;
  while (count--)
    sum = helper(3, sum + port);
  return sum;
}
