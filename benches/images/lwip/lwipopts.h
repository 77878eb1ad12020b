// IPv4 over Ethernet with no operating system: TCP, UDP, DHCP, DNS and IGMP.
#define NO_SYS 1
#define SYS_LIGHTWEIGHT_PROT 0
#define LWIP_NETCONN 0
#define LWIP_SOCKET 0
#define LWIP_NOASSERT
#define LWIP_STATS 0
#define LWIP_DHCP 1
#define LWIP_DNS 1
#define LWIP_IGMP 1
#define MEM_ALIGNMENT 4
#define MEM_SIZE 32000
#define PBUF_POOL_SIZE 32
#define TCP_SND_BUF (4 * TCP_MSS)
