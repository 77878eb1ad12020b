// What choices rightly change: helpers to inline, repeats to outline, switches, tables, strings and constants.
void say(const char *text, int number);
extern volatile int port;
int total;
const char banner[] = "ready";

static const int unit = 3;
static const short weights[8] = {3, 1, 4, 1, 5, 9, 2, 6};
static int calls;

static int weigh(const int *scale, int index) {
  port = index;
  port = index + 77;
  port = index ^ 0x1234567;
  return weights[index & 7] * *scale + ++calls + total;
}

int lookup(int key) {
  switch (key) {
  case 0:
    return 17;
  case 1:
    return 4;
  case 2:
    return 99;
  case 3:
    return 23;
  case 4:
    return 8;
  default:
    return -1;
  }
}

void dispatch(int key, int value) {
  switch (key) {
  case 0:
    say("zero", weigh(&unit, value));
    break;
  case 1:
    total += weigh(&unit, value + 1);
    break;
  case 2:
    say(banner, lookup(value));
    break;
  case 3:
    port = value * value;
    break;
  case 4:
    port = -value;
    break;
  case 5:
    say("five", total);
    break;
  default:
    say("other", key);
  }
}

void twice(int value) {
  say("zero", weigh(&unit, value));
  say("again", weigh(&unit, value * 3));
}

float scaled(float value) { return value * 1.7F + 0.3F; }
