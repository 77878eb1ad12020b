#ifdef __cplusplus
extern "C" {
#endif
void print(const char *name, unsigned value);
void leave(int status);
void note(int step);
int runs_in_ram(void);
unsigned checksum(const void *data, unsigned size);
void sort(int *values, int count);
unsigned divider(unsigned clock, unsigned rate);
void calibrate(void);
int sum_narrow(const char *values, int count), sum_wide(const int *values, int count);
int scale(int value), twice(int value), scripted(void);
extern volatile unsigned ticks;
#ifdef __cplusplus
}
#endif
