// A TLS client and server shake hands through memory, exchange a message, and refuse one that was tampered with.
#include "board.h"

#include <mbedtls/ctr_drbg.h>
#include <mbedtls/sha256.h>
#include <mbedtls/ssl.h>
#include <string.h>

static struct peer {
  mbedtls_ssl_context session;
  mbedtls_ssl_config config;
  struct peer *other;
  uint8_t inbox[2048];
  size_t waiting;
} client, server;

static mbedtls_ctr_drbg_context generator;

static int gather_entropy(void *unused, unsigned char *to, size_t size) {
  while (size--)
    *to++ = board_random();
  return 0;
}

static int transmit(void *self, const unsigned char *from, size_t size) {
  struct peer *peer = ((struct peer *)self)->other;
  CHECK(peer->waiting + size <= sizeof peer->inbox);
  memcpy(peer->inbox + peer->waiting, from, size);
  peer->waiting += size;
  board_digest(from, size);
  return size;
}

static int receive(void *self, unsigned char *to, size_t size) {
  struct peer *peer = self;
  if (!peer->waiting)
    return MBEDTLS_ERR_SSL_WANT_READ;
  if (size > peer->waiting)
    size = peer->waiting;
  memcpy(to, peer->inbox, size);
  memmove(peer->inbox, peer->inbox + size, peer->waiting -= size);
  return size;
}

static void set_up(struct peer *peer, struct peer *other, int role) {
  static const uint8_t key[16] = "not a secret key", name[6] = "sensor";
  peer->other = other;
  mbedtls_ssl_init(&peer->session);
  mbedtls_ssl_config_init(&peer->config);
  CHECK(!mbedtls_ssl_config_defaults(&peer->config, role, MBEDTLS_SSL_TRANSPORT_STREAM, MBEDTLS_SSL_PRESET_DEFAULT));
  mbedtls_ssl_conf_rng(&peer->config, mbedtls_ctr_drbg_random, &generator);
  CHECK(!mbedtls_ssl_conf_psk(&peer->config, key, sizeof key, name, sizeof name));
  CHECK(!mbedtls_ssl_setup(&peer->session, &peer->config));
  mbedtls_ssl_set_bio(&peer->session, peer, transmit, receive, NULL);
}

static int has_shaken_hands(struct peer *peer) {
  const int status = mbedtls_ssl_handshake(&peer->session);
  CHECK(status == 0 || status == MBEDTLS_ERR_SSL_WANT_READ);
  return status == 0;
}

int main(void) {
  static const uint8_t message[] = "temperature=21.5";
  uint8_t got[32];
  CHECK(!mbedtls_sha256_ret((const uint8_t *)"abc", 3, got, 0) && !memcmp(got, "\xba\x78\x16\xbf\x8f\x01\xcf\xea", 8));

  mbedtls_ctr_drbg_init(&generator);
  CHECK(!mbedtls_ctr_drbg_seed(&generator, gather_entropy, NULL, NULL, 0));
  set_up(&client, &server, MBEDTLS_SSL_IS_CLIENT);
  set_up(&server, &client, MBEDTLS_SSL_IS_SERVER);
  for (int flights = 0; has_shaken_hands(&client) + has_shaken_hands(&server) < 2; flights++)
    CHECK(flights < 8);

  CHECK(mbedtls_ssl_write(&client.session, message, sizeof message) == sizeof message);
  CHECK(mbedtls_ssl_read(&server.session, got, sizeof got) == sizeof message && !memcmp(got, message, sizeof message));
  CHECK(mbedtls_ssl_write(&server.session, message, sizeof message) == sizeof message);
  client.inbox[30] ^= 1;
  CHECK(mbedtls_ssl_read(&client.session, got, sizeof got) == MBEDTLS_ERR_SSL_INVALID_MAC);
  CHECK(!mbedtls_ssl_close_notify(&server.session));
  mbedtls_ssl_free(&client.session);
  mbedtls_ssl_free(&server.session);
  return 0;
}
