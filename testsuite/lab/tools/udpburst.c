// SPDX-License-Identifier: GPL-2.0-or-later
/* Sends an exact number of UDP datagrams, and prints how many nanoseconds that took. */
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

#define DISCARD_PORT 9
#define MAX_PAYLOAD 65507

static long parse_number(const char *text, long largest)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (end == text || *end || number < 0 || number > largest)
		errx(2, "'%s' is not a number from 0 to %ld", text, largest);
	return number;
}

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
	static const char payload[MAX_PAYLOAD];
	struct sockaddr_in to = { .sin_family = AF_INET, .sin_port = htons(DISCARD_PORT) };

	if (argc != 4)
		errx(2, "usage: udpburst ADDRESS COUNT SIZE");
	if (inet_pton(AF_INET, argv[1], &to.sin_addr) != 1)
		errx(2, "'%s' is not an IPv4 address", argv[1]);
	long count = parse_number(argv[2], 1000000000);
	long size = parse_number(argv[3], MAX_PAYLOAD);

	/* Not connected, so that an ICMP error cannot fail a later send. */
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	if (fd < 0)
		err(1, "socket");

	long long start_ns = now_ns();
	for (long sent = 0; sent < count; sent++)
		if (sendto(fd, payload, size, 0, (struct sockaddr *)&to, sizeof(to)) != size)
			err(1, "datagram %ld", sent + 1);
	printf("%lld\n", now_ns() - start_ns);
	return 0;
}
