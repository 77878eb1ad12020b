#include "logger.h"

#define SYSTICK ((volatile uint32_t *)0xe000e010)
enum { LINE = 48, MOST_NUMBERS = 3 };

static const char *const names[CHANNELS] = {"temperature", "humidity", "supply", "current"};

static void add(const int *numbers) { log_add(numbers[0], numbers[1]); }
static void limit(const int *numbers) { log_limit(numbers[0], numbers[1], numbers[2]); }
static void clear(const int *numbers) { log_clear(); }
static void help(const int *numbers);

static void list(const int *numbers) {
  for (unsigned index = 0; index < log_length(); index++) {
    const Sample *sample = log_at(index);
    print("%6u.%03u %12s%6d %c\n", sample->time / 1000, sample->time % 1000, names[sample->channel], sample->value,
          " <>"[sample->alarms]);
  }
  print("%u samples, checksum %08x\n", log_length(), log_checksum());
}

static void summarise(const int *numbers) {
  for (unsigned channel = 0; channel < CHANNELS; channel++) {
    Summary it;
    if (log_summarise(channel, &it))
      print("%12s%3d samples from %d to %d, mean %d, median %d, deviation %d\n", names[channel], it.count, it.least,
            it.most, it.mean, it.median, it.deviation);
  }
}

static const struct {
  const char *name, *usage;
  int numbers;
  void (*run)(const int *numbers);
} commands[] = {
    {"add", "CHANNEL VALUE", 2, add},
    {"limit", "CHANNEL LOW HIGH", 3, limit},
    {"list", "", 0, list},
    {"summary", "", 0, summarise},
    {"clear", "", 0, clear},
    {"help", "", 0, help},
};
enum { COMMANDS = sizeof commands / sizeof *commands };

static void help(const int *numbers) {
  for (int index = 0; index < COMMANDS; index++)
    print("%8s%s\n", commands[index].name, commands[index].usage);
}

static void read_line(char *line) {
  int length = 0;
  for (char letter; (letter = uart_get()) != '\r' && letter != '\n';) {
    if (letter == 127 && length > 0) {
      length--;
      print("\b \b");
    } else if (letter >= ' ' && letter < 127 && length < LINE - 1) {
      uart_put(line[length++] = letter);
    }
  }
  line[length] = 0;
  uart_put('\n');
}

// The result is how many there are, or -1 if the text has anything else.
static int read_numbers(const char *text, int *numbers) {
  for (int count = 0;; count++) {
    while (*text == ' ')
      text++;
    if (!*text)
      return count;
    const bool is_negative = *text == '-';
    text += is_negative;
    if (count == MOST_NUMBERS || *text < '0' || *text > '9')
      return -1;
    int value = 0;
    for (; *text >= '0' && *text <= '9'; text++)
      value = value < 100000 ? 10 * value + *text - '0' : value;
    numbers[count] = is_negative ? -value : value;
  }
}

static void execute(const char *line) {
  for (int index = 0; index < COMMANDS; index++) {
    const char *name = commands[index].name, *rest = line;
    for (; *name && *name == *rest; name++)
      rest++;
    if (*name || (*rest && *rest != ' '))
      continue;
    int numbers[MOST_NUMBERS];
    const int count = read_numbers(rest, numbers);
    if (count != commands[index].numbers)
      print("usage: %s %s\n", commands[index].name, commands[index].usage);
    else if (count > 0 && (unsigned)numbers[0] >= CHANNELS)
      print("there are %d channels\n", CHANNELS);
    else
      commands[index].run(numbers);
    return;
  }
  print("try help\n");
}

int main(void) {
  SYSTICK[1] = 12000 - 1;
  SYSTICK[0] = 7;
  uart_start(115200);
  for (char line[LINE];;) {
    print("> ");
    read_line(line);
    execute(line);
  }
}
