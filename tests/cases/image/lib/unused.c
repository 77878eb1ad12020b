int missing(void);
int unused(void) { return missing(); }
