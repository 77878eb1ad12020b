extern volatile int port;

void send(int value, int mode) {
  port = mode;
  port = value;
  port = value >> 8;
  port = value >> 16;
  port = value >> 24;
  port = value ^ mode;
  port = 0;
}

void send_quickly(int value) { send(value, 3); }

void send_somehow(int value, int mode) { send(value, mode); }
