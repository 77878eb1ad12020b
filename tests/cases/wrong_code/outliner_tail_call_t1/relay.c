// Inlined into both callers, `relay` ends in the same stores, of which one reads t1.
static void relay(volatile int *port, int marker) {
  int a = port[0], b = port[1], c = port[2], d = port[3], e = port[4], f = port[5], g = port[6], h = port[7];
  int i = port[8], j = port[9];
  port[marker] = 0;
  port[10] = a, port[11] = b, port[12] = c, port[13] = d, port[14] = e, port[15] = f, port[16] = g, port[17] = h;
  port[18] = i, port[19] = j;
}

void first(volatile int *port) { relay(port, 20); }
void second(volatile int *port) { relay(port, 21); }
