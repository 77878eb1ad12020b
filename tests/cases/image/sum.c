int NAME(const TYPE *values, int count) {
  int sum = 0;
  while (count--)
    sum += *values++ * sizeof(TYPE);
  return sum;
}
