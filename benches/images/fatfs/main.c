// A camera's card on FatFs, as FAT and as exFAT: it formats, stores pictures, searches, renames and deletes.
#include "board.h"
#include "ff.h"

#include "diskio.h"

#include <stdio.h>
#include <string.h>

enum { SECTOR = 512, SECTORS = 8192, PICTURES = 12 };

// The card is memory of QEMU's that the linker script does not use.
#define CARD ((uint8_t *)0x81000000)

DSTATUS disk_initialize(BYTE drive) { return 0; }

DSTATUS disk_status(BYTE drive) { return 0; }

DRESULT disk_read(BYTE drive, BYTE *to, DWORD sector, UINT count) {
  memcpy(to, CARD + sector * SECTOR, count * SECTOR);
  return RES_OK;
}

DRESULT disk_write(BYTE drive, const BYTE *from, DWORD sector, UINT count) {
  CHECK(sector + count <= SECTORS);
  memcpy(CARD + sector * SECTOR, from, count * SECTOR);
  board_digest(from, count * SECTOR);
  return RES_OK;
}

DRESULT disk_ioctl(BYTE drive, BYTE command, void *answer) {
  if (command == GET_SECTOR_COUNT || command == GET_BLOCK_SIZE)
    *(DWORD *)answer = command == GET_SECTOR_COUNT ? SECTORS : 1;
  return RES_OK;
}

static FATFS volume;
static FIL file;
static uint8_t buffer[3000];

static const char *path_of(int picture) {
  static char path[48];
  snprintf(path, sizeof path, "Camera Roll/Holiday picture %d.%s", picture, picture % 3 ? "jpeg" : "raw");
  return path;
}

static void store(int picture) {
  UINT size;
  memset(buffer, picture, sizeof buffer);
  CHECK(!f_open(&file, path_of(picture), FA_WRITE | FA_CREATE_NEW) && f_printf(&file, "picture %03d\n", picture) == 12);
  for (int part = 0; part <= picture; part++)
    CHECK(!f_write(&file, buffer, sizeof buffer, &size) && size == sizeof buffer);
  CHECK(!f_close(&file));
}

static void crop(int picture) {
  UINT size;
  char line[16];
  CHECK(!f_open(&file, path_of(picture), FA_READ | FA_WRITE) && f_gets(line, sizeof line, &file));
  CHECK(line[10] == '0' + picture % 10 && !f_lseek(&file, f_size(&file) - 700));
  CHECK(!f_read(&file, buffer, sizeof buffer, &size) && size == 700 && buffer[699] == picture);
  CHECK(!f_lseek(&file, 1000) && !f_truncate(&file) && !f_close(&file));
}

static void exercise(BYTE format) {
  DIR folder;
  FILINFO entry;
  FATFS *found;
  DWORD free_before, free_after;
  char label[24];
  CHECK(!f_mkfs("", format, 0, buffer, sizeof buffer) && !f_mount(&volume, "", 1));
  CHECK(!f_setlabel("CAMERA") && !f_mkdir("Camera Roll"));
  for (int picture = 0; picture < PICTURES; picture++)
    store(picture);
  CHECK(!f_getfree("", &free_before, &found) && !f_mount(&volume, "", 1));
  for (int picture = 0; picture < PICTURES; picture++)
    crop(picture);
  CHECK(!f_rename(path_of(1), "best.jpeg") && !f_unlink(path_of(2)) && f_stat(path_of(1), &entry) == FR_NO_FILE);
  unsigned bytes = 0;
  for (CHECK(!f_findfirst(&folder, &entry, "camera roll", "*.jp?g")); *entry.fname; CHECK(!f_findnext(&folder, &entry)))
    bytes += entry.fsize;
  CHECK(bytes == 6000 && !f_getfree("", &free_after, &found) && free_after > free_before);
  CHECK(!f_getlabel("", label, NULL) && !strcmp(label, "CAMERA"));
}

int main(void) {
  CHECK(f_mount(&volume, "", 1) == FR_NO_FILESYSTEM);
  exercise(FM_FAT);
  exercise(FM_EXFAT | FM_SFD);
  return 0;
}
