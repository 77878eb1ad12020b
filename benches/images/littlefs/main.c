// A data logger on littlefs: it appends to logs, remounts, rotates them and reads them back.
#include "board.h"
#include "lfs.h"

#include <stdio.h>
#include <string.h>

enum { BLOCK = 512, BLOCKS = 96, LOGS = 5, RECORDS = 120 };

static uint8_t flash[BLOCKS][BLOCK];
static lfs_t fs;

static int flash_read(const struct lfs_config *config, lfs_block_t block, lfs_off_t at, void *to, lfs_size_t size) {
  memcpy(to, &flash[block][at], size);
  return 0;
}

static int flash_program(const struct lfs_config *config, lfs_block_t block, lfs_off_t at, const void *from,
                         lfs_size_t size) {
  for (const uint8_t *byte = from; size--;)
    flash[block][at++] &= *byte++;
  return 0;
}

static int flash_erase(const struct lfs_config *config, lfs_block_t block) {
  memset(flash[block], 0xff, BLOCK);
  return 0;
}

static int flash_sync(const struct lfs_config *config) { return 0; }

// Not constant, as when a driver asks the chip for its size.
static struct lfs_config config = {.read = flash_read,
                                   .prog = flash_program,
                                   .erase = flash_erase,
                                   .sync = flash_sync,
                                   .read_size = 16,
                                   .prog_size = 16,
                                   .block_size = BLOCK,
                                   .block_count = BLOCKS,
                                   .block_cycles = 8,
                                   .cache_size = 64,
                                   .lookahead_size = 8};

static const char *path_of(const char *folder, int log) {
  static char paths[2][24];
  char *path = paths[*folder == 'o'];
  snprintf(path, sizeof *paths, "%s/%02d.log", folder, log);
  return path;
}

static void append(int log, uint32_t record) {
  lfs_file_t file;
  const uint32_t words[8] = {record, board_random(), [7] = ~record};
  CHECK(lfs_file_open(&fs, &file, path_of("new", log), LFS_O_WRONLY | LFS_O_CREAT | LFS_O_APPEND) == 0);
  CHECK(lfs_file_write(&fs, &file, words, sizeof words) == sizeof words);
  CHECK(lfs_file_close(&fs, &file) == 0);
}

static void read_back(int log) {
  lfs_file_t file;
  uint32_t words[8];
  CHECK(lfs_file_open(&fs, &file, path_of("old", log), LFS_O_RDWR) == 0);
  for (uint32_t record = log; record < RECORDS; record += LOGS) {
    CHECK(lfs_file_read(&fs, &file, words, sizeof words) == sizeof words);
    CHECK(words[0] == record && words[7] == ~record);
  }
  CHECK(lfs_file_truncate(&fs, &file, 100) == 0 && lfs_file_seek(&fs, &file, -4, LFS_SEEK_END) == 96);
  CHECK(lfs_file_close(&fs, &file) == 0);
}

int main(void) {
  CHECK(lfs_mount(&fs, &config) == LFS_ERR_CORRUPT);
  CHECK(lfs_format(&fs, &config) == 0 && lfs_mount(&fs, &config) == 0);
  CHECK(lfs_mkdir(&fs, "new") == 0 && lfs_mkdir(&fs, "old") == 0);
  for (uint32_t record = 0; record < RECORDS; record++) {
    append(record % LOGS, record);
    if (record % 50 == 0)
      CHECK(lfs_unmount(&fs) == 0 && lfs_mount(&fs, &config) == 0);
  }
  for (int log = 0; log < LOGS; log++) {
    int tag = -1;
    CHECK(lfs_setattr(&fs, path_of("new", log), 't', &log, sizeof log) == 0);
    CHECK(lfs_rename(&fs, path_of("new", log), path_of("old", log)) == 0);
    CHECK(lfs_getattr(&fs, path_of("old", log), 't', &tag, sizeof tag) == sizeof tag && tag == log);
    read_back(log);
  }
  CHECK(lfs_remove(&fs, "old") == LFS_ERR_NOTEMPTY && lfs_remove(&fs, "new") == 0);

  lfs_dir_t folder;
  struct lfs_info entry;
  unsigned bytes = 0;
  CHECK(lfs_dir_open(&fs, &folder, "old") == 0);
  while (lfs_dir_read(&fs, &folder, &entry) > 0)
    bytes += entry.type == LFS_TYPE_REG ? entry.size : 0;
  CHECK(lfs_dir_close(&fs, &folder) == 0 && bytes == 100 * LOGS && lfs_fs_size(&fs) > LOGS);
  board_digest(flash, sizeof flash);
  return lfs_unmount(&fs);
}
