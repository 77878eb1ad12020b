void second(volatile int *port);

static volatile int port[22] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};

int main(void) {
  second(port);
  int wrong = 0;
  for (int at = 0; at < 10; at++)
    wrong += port[10 + at] != port[at];
  return wrong;
}
