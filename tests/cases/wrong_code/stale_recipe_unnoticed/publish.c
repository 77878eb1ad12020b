#include "config.h"
int flag;
void publish(void) { __atomic_store_n(&flag, 1, ORDER); }
