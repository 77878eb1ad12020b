// Bluetooth's LC3 codec encodes and decodes two tones, and conceals a lost frame.
//
// Floating-point results differ among compilers, so the noise is bounded and no sample goes into the digest.
#include "board.h"

#include <lc3.h>

enum { FRAMES = 30, LOST = FRAMES - 1, MOST_SAMPLES = 480 };

static lc3_encoder_mem_48k_t encoder_memory;
static lc3_decoder_mem_48k_t decoder_memory;
static int16_t original[FRAMES * MOST_SAMPLES], decoded[FRAMES * MOST_SAMPLES];

// Two peers agree on these when they connect, so the compiler must not know them.
static volatile const struct {
  int microseconds, hertz, bitrate;
  enum lc3_pcm_format format;
} streams[] = {{10000, 16000, 32000, LC3_PCM_FORMAT_S16}, {7500, 48000, 124000, LC3_PCM_FORMAT_S16}};

static void add_tone(float step, int samples) {
  float sine = 0, cosine = 6000;
  for (int index = 0; index < samples; index++) {
    sine += step * cosine;
    cosine -= step * sine;
    original[index] += (int16_t)sine;
  }
}

static void transcode(int microseconds, int hertz, int bitrate, enum lc3_pcm_format format) {
  lc3_encoder_t encoder = lc3_setup_encoder(microseconds, hertz, 0, &encoder_memory);
  lc3_decoder_t decoder = lc3_setup_decoder(microseconds, hertz, 0, &decoder_memory);
  const int samples = lc3_frame_samples(microseconds, hertz), bytes = lc3_frame_bytes(microseconds, bitrate);
  CHECK(encoder && decoder);
  for (int frame = 0; frame < FRAMES; frame++) {
    uint8_t packet[LC3_MAX_FRAME_BYTES];
    CHECK(lc3_encode(encoder, format, original + frame * samples, 1, bytes, packet) == 0);
    const uint8_t *received = frame == LOST ? NULL : packet;
    CHECK(lc3_decode(decoder, received, bytes, format, decoded + frame * samples, 1) == (frame == LOST));
  }
  const int delay = lc3_delay_samples(microseconds, hertz);
  int64_t signal = 0, noise = 0;
  for (int index = 4 * samples; index < LOST * samples; index++) {
    const int wanted = original[index - delay], error = decoded[index] - wanted;
    signal += wanted * wanted;
    noise += (int64_t)error * error;
  }
  CHECK(signal > 30 * noise);
  board_digest(&bytes, sizeof bytes);
}

int main(void) {
  add_tone(0.11F, FRAMES * MOST_SAMPLES);
  add_tone(0.37F, FRAMES * MOST_SAMPLES);
  for (unsigned index = 0; index < sizeof streams / sizeof *streams; index++)
    transcode(streams[index].microseconds, streams[index].hertz, streams[index].bitrate, streams[index].format);
  return 0;
}
