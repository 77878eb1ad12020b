// Threads that count, lock and hand over through atomics, and keep thread-local state.
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

enum { THREADS = 3, ROUNDS = 200000 };

static atomic_long counted;
static atomic_ulong swapped;
static atomic_int arrived, ready;
static atomic_flag lock = ATOMIC_FLAG_INIT;
static long locked, message;
static _Thread_local long own = 5;

static void add_locked(long amount) {
  while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire))
    sched_yield();
  locked += amount;
  atomic_flag_clear_explicit(&lock, memory_order_release);
}

static void *work(void *result) {
  atomic_fetch_add(&arrived, 1);
  while (!atomic_load_explicit(&ready, memory_order_relaxed)) {
  }
  atomic_thread_fence(memory_order_acquire);
  for (int round = 0; round < ROUNDS; ++round) {
    atomic_fetch_add_explicit(&counted, 1, memory_order_relaxed);
    unsigned long seen = atomic_load(&swapped);
    while (!atomic_compare_exchange_weak(&swapped, &seen, seen + 3)) {
    }
    if (round % 64 == 0)
      add_locked(message);
    own += round & 1;
  }
  *(long *)result = own;
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  long results[THREADS], owned = 0;
  for (int index = 0; index < THREADS; ++index)
    pthread_create(&threads[index], NULL, work, &results[index]);
  while (atomic_load(&arrived) < THREADS)
    sched_yield();
  message = 2;
  atomic_store_explicit(&ready, 1, memory_order_release);
  for (int index = 0; index < THREADS; ++index) {
    pthread_join(threads[index], NULL);
    owned += results[index];
  }
  printf("%ld %lu %ld %ld %ld\n", counted, swapped, locked, owned, own);
  return counted != (long)THREADS * ROUNDS || own != 5;
}
