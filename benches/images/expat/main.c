// Expat reads a device's settings as they arrive, a few bytes at a time, in UTF-8 and UTF-16, and refuses bad ones.
#include "board.h"

#include <expat.h>
#include <string.h>
#include <time.h>

static const char SETTINGS[] = "<?xml version='1.0'?><!DOCTYPE device [<!ENTITY unit 'm&#86;'>"
                               "<!ATTLIST pin mode (in|out) 'in'>]><device xmlns:a='urn:adc'><!-- two pins -->"
                               "<pin id='1'/><pin id=\"2\" mode='out'>3300&unit;</pin><a:note><![CDATA[1<2]]></a:note>"
                               "</device>";
static const char EXPECTED[] = "(device(pin id 1 mode in)(pin id 2 mode out3300mV)(urn:adc|note1<2))";

static char seen[128];
static size_t length;

// Expat salts its hashes with the time.
time_t time(time_t *unused) { return 1; }

static void on_text(void *unused, const char *text, int size) {
  CHECK(length + size < sizeof seen);
  memcpy(seen + length, text, size);
  seen[length += size] = 0;
}

static void note(const char *text) { on_text(NULL, text, strlen(text)); }

static void on_start(void *unused, const char *name, const char **attributes) {
  note("(");
  note(name);
  for (; *attributes; attributes++) {
    note(" ");
    note(*attributes);
  }
}

static void on_end(void *unused, const char *name) { note(")"); }

static enum XML_Error parse(const char *text, size_t size) {
  XML_Parser parser = XML_ParserCreateNS(NULL, '|');
  CHECK(parser);
  XML_SetElementHandler(parser, on_start, on_end);
  XML_SetCharacterDataHandler(parser, on_text);
  length = 0;
  for (size_t chunk; size; text += chunk, size -= chunk) {
    chunk = size < 12 ? size : 2 + 2 * (board_random() % 5);
    if (XML_Parse(parser, text, chunk, chunk == size) != XML_STATUS_OK)
      break;
  }
  const enum XML_Error error = XML_GetErrorCode(parser);
  const XML_Size column = XML_GetCurrentColumnNumber(parser);
  board_digest(&column, sizeof column);
  board_digest(seen, length);
  XML_ParserFree(parser);
  return error;
}

int main(void) {
  static char wide[2 * sizeof SETTINGS];
  CHECK(parse(SETTINGS, sizeof SETTINGS - 1) == XML_ERROR_NONE && !strcmp(seen, EXPECTED));
  for (int is_big_endian = 0; is_big_endian < 2; is_big_endian++) {
    memset(wide, 0, sizeof wide);
    for (size_t index = 0; SETTINGS[index]; index++)
      wide[2 * index + is_big_endian] = SETTINGS[index];
    CHECK(parse(wide, sizeof wide - 2) == XML_ERROR_NONE && !strcmp(seen, EXPECTED));
  }
  CHECK(parse("<a><b></a>", 10) == XML_ERROR_TAG_MISMATCH);
  CHECK(parse("<a x='1' x='2'/>", 16) == XML_ERROR_DUPLICATE_ATTRIBUTE);
  CHECK(parse("<a>&b;</a>", 10) == XML_ERROR_UNDEFINED_ENTITY);
  CHECK(!strcmp(XML_ErrorString(parse("<a>\xff</a>", 8)), "not well-formed (invalid token)"));
  return 0;
}
