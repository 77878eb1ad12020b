// lwIP talks to itself over a wire that loses frames: a TCP echo, and a datagram that needs fragments.
#include "board.h"
#include "clock.h"

#include <lwip/dhcp.h>
#include <lwip/dns.h>
#include <lwip/etharp.h>
#include <lwip/igmp.h>
#include <lwip/init.h>
#include <lwip/tcp.h>
#include <lwip/timeouts.h>
#include <lwip/udp.h>
#include <netif/ethernet.h>

enum { PORT = 7, STREAM = 12000, DATAGRAM = 3000, WIRE = 32 };

static struct netif interface;
static struct pbuf *wire[WIRE];
static unsigned frames_in, frames_out, sent, echoed, datagrams, is_lossy;

static uint8_t byte_at(unsigned offset) { return offset * 7 + (offset >> 8); }

static err_t put_on_wire(struct netif *from, struct pbuf *frame) {
  static unsigned count;
  if (!(is_lossy && ++count % 23 == 0) && frames_in - frames_out < WIRE)
    CHECK(wire[frames_in++ % WIRE] = pbuf_clone(PBUF_RAW, PBUF_POOL, frame));
  return ERR_OK;
}

static err_t set_up_interface(struct netif *it) {
  it->output = etharp_output;
  it->linkoutput = put_on_wire;
  it->mtu = 1500;
  it->hwaddr_len = ETH_HWADDR_LEN;
  it->hwaddr[0] = 2;
  it->flags = NETIF_FLAG_BROADCAST | NETIF_FLAG_ETHARP | NETIF_FLAG_ETHERNET | NETIF_FLAG_IGMP | NETIF_FLAG_LINK_UP;
  return ERR_OK;
}

static void poll(void) {
  if (frames_out != frames_in)
    CHECK(interface.input(wire[frames_out++ % WIRE], &interface) == ERR_OK);
  sys_check_timeouts();
}

static void consume(struct pbuf *data, unsigned offset) {
  for (unsigned index = 0; index < data->tot_len; index++) {
    const uint8_t byte = pbuf_get_at(data, index);
    CHECK(byte == byte_at(offset + index));
    board_digest(&byte, 1);
  }
  pbuf_free(data);
}

static err_t echo(void *unused, struct tcp_pcb *connection, struct pbuf *data, err_t error) {
  static uint8_t copy[TCP_WND];
  if (!data)
    return tcp_close(connection);
  // lwIP offers refused data again.
  if (tcp_write(connection, copy, pbuf_copy_partial(data, copy, sizeof copy, 0), TCP_WRITE_FLAG_COPY) != ERR_OK)
    return ERR_MEM;
  tcp_recved(connection, data->tot_len);
  pbuf_free(data);
  return ERR_OK;
}

static err_t accept(void *unused, struct tcp_pcb *connection, err_t error) {
  tcp_recv(connection, echo);
  return error;
}

static err_t take_echo(void *unused, struct tcp_pcb *connection, struct pbuf *data, err_t error) {
  CHECK(data);
  const unsigned size = data->tot_len;
  consume(data, echoed);
  echoed += size;
  tcp_recved(connection, size);
  return ERR_OK;
}

static void stream(const ip_addr_t *address) {
  struct tcp_pcb *listener = tcp_new(), *client = tcp_new();
  CHECK(tcp_bind(listener, IP_ADDR_ANY, PORT) == ERR_OK);
  tcp_accept(tcp_listen(listener), accept);
  tcp_recv(client, take_echo);
  CHECK(tcp_connect(client, address, PORT, NULL) == ERR_OK);
  for (is_lossy = 1; echoed < STREAM; poll()) {
    uint8_t chunk[200];
    for (unsigned index = 0; index < sizeof chunk; index++)
      chunk[index] = byte_at(sent + index);
    if (sent < STREAM && tcp_write(client, chunk, sizeof chunk, TCP_WRITE_FLAG_COPY) == ERR_OK)
      sent += sizeof chunk;
    tcp_output(client);
  }
  CHECK(tcp_close(client) == ERR_OK);
}

static void take_datagram(void *unused, struct udp_pcb *socket, struct pbuf *data, const ip_addr_t *from, u16_t port) {
  CHECK(data->tot_len == DATAGRAM);
  consume(data, 0);
  datagrams++;
}

static void broadcast(void) {
  struct udp_pcb *socket = udp_new();
  struct pbuf *data = pbuf_alloc(PBUF_TRANSPORT, DATAGRAM, PBUF_RAM);
  for (unsigned index = 0; index < DATAGRAM; index++)
    pbuf_put_at(data, index, byte_at(index));
  udp_recv(socket, take_datagram, NULL);
  CHECK(udp_bind(socket, IP_ADDR_ANY, PORT) == ERR_OK && udp_sendto(socket, data, IP_ADDR_BROADCAST, PORT) == ERR_OK);
  pbuf_free(data);
  while (!datagrams)
    poll();
}

int main(void) {
  ip_addr_t address, mask, group;
  lwip_init();
  clock_start();
  CHECK(dns_gethostbyname("192.0.2.1", &address, NULL, NULL) == ERR_OK);
  CHECK(ipaddr_aton("255.255.255.0", &mask) && ipaddr_aton("224.0.0.251", &group));
  CHECK(netif_add(&interface, NULL, NULL, NULL, NULL, set_up_interface, ethernet_input));
  netif_set_default(&interface);
  netif_set_up(&interface);

  // No server answers, so the device falls back to a fixed address.
  CHECK(dhcp_start(&interface) == ERR_OK);
  while (netif_dhcp_data(&interface)->tries < 2)
    poll();
  dhcp_release_and_stop(&interface);
  netif_set_addr(&interface, &address, &mask, NULL);
  CHECK(igmp_joingroup(&address, &group) == ERR_OK);

  broadcast();
  stream(&address);
  clock_check();
  return 0;
}
