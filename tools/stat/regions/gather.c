// SPDX-License-Identifier: GPL-2.0
/*
 * For pmcdev stat --regions: accepts a connection from each of the command's
 * processes, receives the memory in which it keeps its totals, and reads that when
 * the process has ended. support/totals.h describes the arrangement.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "support/clock.h"

#include "regions.h"

/* Marks may come without end, and our caller has signals and a time-out to see to. */
#define MAX_AT_ONCE 64

/* One process, from its connection until its totals have been read; or one mark. */
struct client {
	LIST_ENTRY(client) link;
	int socket; /* -1 once its message has come */
	int pidfd; /* or -1 */
	bool has_gone; /* it exited before we could open @pidfd */
	struct shared_totals shared;
};

struct gatherer {
	struct results *results;
	struct socket_meter *meter; /* or NULL */
	int listener, epoll;
	char token[COLLECTOR_TOKEN_SIZE + 1];
	LIST_HEAD(, client) clients;
};

static void poll_for(const struct gatherer *gatherer, int fd, uint32_t events,
		     struct client *client)
{
	struct epoll_event event = { .events = events, .data.ptr = client };

	/* If this fails, the client is still served when the command has ended. */
	if (fd >= 0)
		epoll_ctl(gatherer->epoll, EPOLL_CTL_ADD, fd, &event);
}

/* Any user can connect.  Only the command's processes know the token. */
static void make_token(char token[COLLECTOR_TOKEN_SIZE + 1])
{
	unsigned char bytes[COLLECTOR_TOKEN_SIZE / 2];

	if (getrandom(bytes, sizeof(bytes), 0) != sizeof(bytes))
		die("cannot get random bytes: %s", strerror(errno));
	for (size_t i = 0; i < sizeof(bytes); i++)
		snprintf(token + 2 * i, 3, "%02x", bytes[i]);
}

struct gatherer *gatherer_open(struct results *results,
			       struct socket_meter *meter, const char *name,
			       char **setting)
{
	struct gatherer *gatherer = must_calloc(1, sizeof(*gatherer));
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	gatherer->results = results;
	gatherer->meter = meter;
	gatherer->epoll = epoll_create1(EPOLL_CLOEXEC);
	gatherer->listener = socket(
		AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	memcpy(address.sun_path + 1, name, strlen(name));
	if (gatherer->epoll < 0 || gatherer->listener < 0 ||
	    bind(gatherer->listener, (struct sockaddr *)&address,
		 offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name)) ||
	    listen(gatherer->listener, SOMAXCONN))
		die("cannot listen for the command's regions: %s; allow Unix sockets in this sandbox, or set PMC_OUTPUT and use 'pmcdev merge'",
		    strerror(errno));
	poll_for(gatherer, gatherer->listener, EPOLLIN | EPOLLET, NULL);
	make_token(gatherer->token);
	pmcs_clock_init();
	*setting = must_format("%d %u %s %s %d", COLLECTOR_LAYOUT, geteuid(),
			       name, gatherer->token, meter != NULL);
	return gatherer;
}

int gatherer_fd(const struct gatherer *gatherer)
{
	return gatherer->epoll;
}

static void drop_client(const struct gatherer *gatherer, struct client *client)
{
	const int fds[] = { client->socket, client->pidfd, client->shared.memfd,
			    client->shared.lease };

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0) {
			/*
			 * Closing it would not remove it from epoll, as others have
			 * the file too.
			 */
			epoll_ctl(gatherer->epoll, EPOLL_CTL_DEL, fds[i], NULL);
			close(fds[i]);
		}
	LIST_REMOVE(client, link);
	free(client);
}

static bool is_device(int fd)
{
	struct stat given, device;

	return fd >= 0 && !fstat(fd, &given) && !stat(PMC_DEVICE, &device) &&
	       S_ISCHR(given.st_mode) && given.st_rdev == device.st_rdev;
}

static void take_descriptors(struct client *client, struct msghdr *message)
{
	struct cmsghdr *header = CMSG_FIRSTHDR(message);
	int fds[2] = { -1, -1 };

	if (header && header->cmsg_level == SOL_SOCKET &&
	    header->cmsg_type == SCM_RIGHTS)
		memcpy(fds, CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
	client->shared.memfd = fds[0];
	if (is_device(fds[1]))
		client->shared.lease = fds[1];
	else if (fds[1] >= 0)
		close(fds[1]);
}

/*
 * Takes the client's one message, if it has come. Returns false if there will be no
 * totals.
 */
static bool receive(const struct gatherer *gatherer, struct client *client)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(2 * sizeof(int))];
	struct {
		struct mark_message head;
		char name[PMC_REGION_NAME_MAX + 1];
	} body = { 0 };
	struct iovec text = { &body, sizeof(body) - 1 };
	struct msghdr message = { .msg_iov = &text,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct ucred peer = { 0 };
	socklen_t size = sizeof(peer);
	ssize_t length = recvmsg(client->socket, &message, MSG_CMSG_CLOEXEC);

	if (length < 0)
		return errno == EAGAIN;
	take_descriptors(client, &message);
	if (memcmp(body.head.token, gatherer->token, COLLECTOR_TOKEN_SIZE) != 0)
		return false;
	if (length > COLLECTOR_TOKEN_SIZE) {
		socket_meter_mark(gatherer->meter, body.head.mark == MARK_BEGIN,
				  body.head.kind, body.name);
		return false;
	}
	/*
	 * Only a memfd has seals. We insist on one, because reading it can never
	 * block.
	 */
	if (fcntl(client->shared.memfd, F_GET_SEALS) < 0) {
		results_miss(
			gatherer->results,
			text_copy(
				"A process's totals could not be received; raise the limit on open files"));
		return false;
	}
	getsockopt(client->socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	epoll_ctl(gatherer->epoll, EPOLL_CTL_DEL, client->socket, NULL);
	close(client->socket);
	client->socket = -1;
	client->pidfd = (int)syscall(SYS_pidfd_open, peer.pid, 0);
	client->has_gone = client->pidfd < 0 && errno == ESRCH;
	poll_for(gatherer, client->pidfd, EPOLLIN, client);
	/* A process that calls exec does not exit, but its lease ends. */
	poll_for(gatherer, client->shared.lease, EPOLLONESHOT, client);
	return true;
}

/*
 * The seal detects an exec, because the kernel refuses it while anybody has the
 * memory mapped.
 */
static bool has_ended(const struct client *client)
{
	struct pollfd process = { .fd = client->pidfd, .events = POLLIN };

	return client->has_gone || poll(&process, 1, 0) > 0 ||
	       !fcntl(client->shared.memfd, F_ADD_SEALS, F_SEAL_WRITE);
}

/*
 * Reads the client's totals if it has ended. With @is_last it reads them in any
 * case.
 */
static void serve_client(const struct gatherer *gatherer, struct client *client,
			 bool is_last)
{
	bool is_wanted = client->socket < 0 || receive(gatherer, client);

	if (is_wanted && client->socket < 0) {
		if (has_ended(client))
			client->shared.ended = __builtin_ia32_rdtsc();
		if (client->shared.ended)
			socket_meter_mark(gatherer->meter, false, KIND_REGION,
					  NULL);
		if (client->shared.ended || is_last)
			results_load_shared(gatherer->results, &client->shared);
	}
	if (!is_wanted || client->shared.ended || is_last)
		drop_client(gatherer, client);
}

/* Returns false if none is waiting, or if descriptors have run out for now. */
static bool accept_client(struct gatherer *gatherer, bool is_last)
{
	int fd = accept4(gatherer->listener, NULL, NULL,
			 SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct client *client;

	if (fd < 0)
		return false;
	client = must_calloc(1, sizeof(*client));
	*client = (struct client){ .socket = fd,
				   .pidfd = -1,
				   .shared = { -1, -1, 0 } };
	LIST_INSERT_HEAD(&gatherer->clients, client, link);
	poll_for(gatherer, fd, EPOLLIN, client);
	serve_client(gatherer, client, is_last);
	return true;
}

void gatherer_serve(struct gatherer *gatherer)
{
	struct epoll_event event;
	int left = MAX_AT_ONCE;

	/*
	 * One event at a time, since a client has several descriptors and may be
	 * freed at the first.
	 */
	while (left-- > 0 && epoll_wait(gatherer->epoll, &event, 1, 0) > 0) {
		if (event.data.ptr)
			serve_client(gatherer, event.data.ptr, false);
		while (left > 0 && accept_client(gatherer, false))
			left--;
		/* Some may still be waiting, of whom there will be no further edge. */
		if (!left)
			epoll_ctl(gatherer->epoll, EPOLL_CTL_MOD,
				  gatherer->listener,
				  &(struct epoll_event){ .events = EPOLLIN |
								   EPOLLET });
	}
}

void gatherer_close(struct gatherer *gatherer)
{
	gatherer_serve(gatherer);
	/*
	 * A process that connects from now on is refused, and writes its own
	 * report.
	 */
	shutdown(gatherer->listener, SHUT_RD);
	while (!LIST_EMPTY(&gatherer->clients))
		serve_client(gatherer, LIST_FIRST(&gatherer->clients), true);
	while (accept_client(gatherer, true))
		;
	close(gatherer->listener);
	close(gatherer->epoll);
	free(gatherer);
}
