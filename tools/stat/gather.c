// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev stat --regions: receiving the totals of the command's processes, and
 * reading each one's when it has gone.  <totals.h> has the arrangement.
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

#include "support/totals.h"

#include "../lib/results/data.h"
#include "stat.h"
#include "support/clock.h"

/* One process, from its connection until its totals have been read. */
struct member {
	LIST_ENTRY(member) link;
	int socket; /* -1 once its message has come */
	int pidfd; /* or -1 */
	bool has_gone; /* before we could watch it */
	struct shared_totals shared;
};

struct gatherer {
	struct results *results;
	int listener, epoll;
	char token[COLLECTOR_TOKEN_SIZE + 1];
	LIST_HEAD(, member) members;
};

static void watch(const struct gatherer *gatherer, int fd, uint32_t events,
		  struct member *member)
{
	struct epoll_event event = { .events = events, .data.ptr = member };

	/* Failing that, it is seen to when the command has ended. */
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

struct gatherer *gatherer_open(struct results *results, const char *name,
			       char **setting)
{
	struct gatherer *gatherer = must_calloc(1, sizeof(*gatherer));
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	gatherer->results = results;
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
	watch(gatherer, gatherer->listener, EPOLLIN | EPOLLET, NULL);
	make_token(gatherer->token);
	pmcs_clock_init();
	*setting = must_format("%d %u %s %s", COLLECTOR_LAYOUT, geteuid(), name,
			       gatherer->token);
	return gatherer;
}

int gatherer_fd(const struct gatherer *gatherer)
{
	return gatherer->epoll;
}

static void dismiss(const struct gatherer *gatherer, struct member *member)
{
	const int fds[] = { member->socket, member->pidfd, member->shared.memfd,
			    member->shared.lease };

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0) {
			/* Closing is not enough where others have the file too. */
			epoll_ctl(gatherer->epoll, EPOLL_CTL_DEL, fds[i], NULL);
			close(fds[i]);
		}
	LIST_REMOVE(member, link);
	free(member);
}

static bool is_device(int fd)
{
	struct stat given, device;

	return fd >= 0 && !fstat(fd, &given) && !stat(PMC_DEVICE, &device) &&
	       S_ISCHR(given.st_mode) && given.st_rdev == device.st_rdev;
}

static void take_descriptors(struct member *member, struct msghdr *message)
{
	struct cmsghdr *header = CMSG_FIRSTHDR(message);
	int fds[2] = { -1, -1 };

	if (header && header->cmsg_level == SOL_SOCKET &&
	    header->cmsg_type == SCM_RIGHTS)
		memcpy(fds, CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
	member->shared.memfd = fds[0];
	if (is_device(fds[1]))
		member->shared.lease = fds[1];
	else if (fds[1] >= 0)
		close(fds[1]);
}

/* Returns false if there will be no totals. */
static bool receive(const struct gatherer *gatherer, struct member *member)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(2 * sizeof(int))];
	char token[COLLECTOR_TOKEN_SIZE + 1] = "";
	struct iovec text = { token, COLLECTOR_TOKEN_SIZE };
	struct msghdr message = { .msg_iov = &text,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct ucred peer = { 0 };
	socklen_t size = sizeof(peer);

	if (recvmsg(member->socket, &message, MSG_CMSG_CLOEXEC) < 0)
		return errno == EAGAIN;
	take_descriptors(member, &message);
	if (strcmp(token, gatherer->token))
		return false;
	/* Only a memfd has seals, and reading one never waits. */
	if (fcntl(member->shared.memfd, F_GET_SEALS) < 0) {
		results_miss(
			gatherer->results,
			text_copy(
				"A process's totals could not be received; raise the limit on open files"));
		return false;
	}
	getsockopt(member->socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	epoll_ctl(gatherer->epoll, EPOLL_CTL_DEL, member->socket, NULL);
	close(member->socket);
	member->socket = -1;
	member->pidfd = (int)syscall(SYS_pidfd_open, peer.pid, 0);
	member->has_gone = member->pidfd < 0 && errno == ESRCH;
	watch(gatherer, member->pidfd, EPOLLIN, member);
	/* Its lease ends at an exec too. */
	watch(gatherer, member->shared.lease, EPOLLONESHOT, member);
	return true;
}

/* The kernel refuses that seal while anybody has the memory mapped. */
static bool has_ended(const struct member *member)
{
	struct pollfd process = { .fd = member->pidfd, .events = POLLIN };

	return member->has_gone || poll(&process, 1, 0) > 0 ||
	       !fcntl(member->shared.memfd, F_ADD_SEALS, F_SEAL_WRITE);
}

/* With @is_last, it takes what there is, though the process may go on. */
static void attend(const struct gatherer *gatherer, struct member *member,
		   bool is_last)
{
	bool is_wanted = member->socket < 0 || receive(gatherer, member);

	if (is_wanted && member->socket < 0) {
		if (has_ended(member))
			member->shared.ended = __builtin_ia32_rdtsc();
		if (member->shared.ended || is_last)
			results_load_shared(gatherer->results, &member->shared);
	}
	if (!is_wanted || member->shared.ended || is_last)
		dismiss(gatherer, member);
}

/* Returns false if none is waiting, or if descriptors have run out for now. */
static bool admit(struct gatherer *gatherer, bool is_last)
{
	int fd = accept4(gatherer->listener, NULL, NULL,
			 SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct member *member;

	if (fd < 0)
		return false;
	member = must_calloc(1, sizeof(*member));
	*member = (struct member){ .socket = fd,
				   .pidfd = -1,
				   .shared = { -1, -1, 0 } };
	LIST_INSERT_HEAD(&gatherer->members, member, link);
	watch(gatherer, fd, EPOLLIN, member);
	attend(gatherer, member, is_last);
	return true;
}

void gatherer_serve(struct gatherer *gatherer)
{
	struct epoll_event event;

	/* One at a time, since a member has several and may go with the first. */
	while (epoll_wait(gatherer->epoll, &event, 1, 0) > 0) {
		if (event.data.ptr)
			attend(gatherer, event.data.ptr, false);
		while (admit(gatherer, false))
			;
	}
}

void gatherer_close(struct gatherer *gatherer)
{
	gatherer_serve(gatherer);
	/* Whoever comes from now on is refused, and reports for itself. */
	shutdown(gatherer->listener, SHUT_RD);
	while (!LIST_EMPTY(&gatherer->members))
		attend(gatherer, LIST_FIRST(&gatherer->members), true);
	while (admit(gatherer, true))
		;
	close(gatherer->listener);
	close(gatherer->epoll);
	free(gatherer);
}
