// SPDX-License-Identifier: GPL-2.0
/*
 * Receives the module's announcements over generic netlink, with libnl.
 *
 * The module drops messages that do not fit in our socket.  Each message says
 * how many have been dropped so far, but there may be no message after a loss.
 * The answer to a subscription has that number too.  So after an overrun we
 * subscribe again and again, until an answer gets through.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include "monitor.h"

/* Room for the largest message: an exit with the most events and longest names. */
#define MESSAGE_BYTES 32768
/* How many messages we read before checking for a timeout or a signal. */
#define BATCH 64
/*
 * After this long without a message we subscribe again.  That reveals a module
 * that was unloaded, and messages that it dropped because it had no memory.
 */
#define HEARTBEAT (2 * NS_PER_S)

struct listener {
	struct monitor *monitor;
	struct nl_sock *socket;
	int family;
	uint64_t lost; /* the dropped messages that we have reported */
	uint32_t sent; /* the sequence number of our last subscription */
	/*
	 * We are waiting for the answer to this subscription or a later one.  It
	 * is 0 if we are not waiting.
	 */
	uint32_t awaited;
};

static int must_nl(int ret, const char *what)
{
	if (ret < 0)
		die("cannot %s: %s; check that this process may use netlink",
		    what, nl_geterror(ret));
	return ret;
}

static void listener_open(struct listener *listener)
{
	int size = listener->monitor->buffer_size, fd;
	struct nl_sock *socket = nl_socket_alloc();

	if (!socket)
		die("out of memory");
	listener->socket = socket;
	must_nl(genl_connect(socket), "open a netlink socket");
	listener->family = genl_ctrl_resolve(socket, PMC_GENL_NAME);
	/* This dies, and says whether the module or the PMU is missing. */
	if (listener->family == -NLE_OBJ_NOTFOUND)
		must_open_device();
	must_nl(listener->family, "find the module");

	nl_socket_disable_auto_ack(socket);
	nl_socket_disable_msg_peek(socket);
	nl_socket_set_msg_buf_size(socket, MESSAGE_BYTES);
	must_nl(nl_socket_set_nonblocking(socket), "set up the socket");
	/* Only CAP_NET_ADMIN may force a size above net.core.rmem_max. */
	fd = nl_socket_get_fd(socket);
	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)))
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size));
}

static void subscribe(struct listener *listener)
{
	struct nl_msg *message = nlmsg_alloc();

	if (!message ||
	    !genlmsg_put(message, NL_AUTO_PORT, ++listener->sent,
			 listener->family, 0, 0, PMC_CMD_SUBSCRIBE,
			 PMC_GENL_VERSION) ||
	    nla_put_u32(message, PMC_ATTR_TOPICS, listener->monitor->topics))
		die("out of memory");
	must_nl(nl_send_auto(listener->socket, message), "subscribe");
	nlmsg_free(message);
}

/*
 * Starts waiting for the answer to the next subscription.  An answer that is in
 * the queue already will not do, since its number of losses is out of date.
 */
static void want_answer(struct listener *listener)
{
	listener->awaited = listener->sent + 1;
}

static void take_error(struct nlmsghdr *header)
{
	const struct nlmsgerr *reply = nlmsg_data(header);
	int error = -reply->error;

	/* With these errors only the answer was lost, and we will ask again. */
	if (!error || error == EAGAIN || error == ENOBUFS)
		return;
	if (error == ENOENT)
		die("the pmcdev module was unloaded; load it, and start the monitor again");
	if (error == EDQUOT)
		die("this user has %d listeners already; stop one",
		    PMC_MAX_USER_LISTENERS);
	die("the module refused the subscription: %s; check that it is of the same version as pmcdev",
	    strerror(error));
}

/*
 * Stores one attribute.  A newer module may send unknown ones, which are
 * skipped, and larger structs, of which we copy the part that we know.
 */
static void take_attribute(struct announcement *news, uint64_t *lost,
			   const struct nlattr *attribute)
{
	size_t *count = &news->nr_events;
	int length = nla_len(attribute);
	const char *data = nla_data(attribute);

	switch (nla_type(attribute)) {
	case PMC_ATTR_LOST:
		nla_memcpy(lost, attribute, sizeof(*lost));
		break;
	case PMC_ATTR_LEASE:
		nla_memcpy(&news->lease, attribute, sizeof(news->lease));
		break;
	case PMC_ATTR_ROW:
		nla_memcpy(&news->row, attribute, sizeof(news->row));
		break;
	case PMC_ATTR_NAME:
		if (*count < PMC_MAX_EVENTS && length > 0 && !data[length - 1])
			news->names[(*count)++] = data;
		break;
	case PMC_ATTR_FLAGS:
		if (*count)
			nla_memcpy(&news->flags[*count - 1], attribute,
				   sizeof(news->flags[0]));
		break;
	case PMC_ATTR_VALUE:
		if (*count)
			nla_memcpy(&news->values[*count - 1], attribute,
				   sizeof(news->values[0]));
		break;
	default:
		break;
	}
}

static void take_message(struct listener *listener, struct nlmsghdr *header)
{
	struct genlmsghdr *genl = genlmsg_hdr(header);
	struct announcement news = { .command = genl->cmd };
	struct monitor *monitor = listener->monitor;
	struct nlattr *attribute;
	uint64_t lost = 0;
	int left;

	for (attribute = genlmsg_attrdata(genl, 0),
	    left = genlmsg_attrlen(genl, 0);
	     nla_ok(attribute, left); attribute = nla_next(attribute, &left))
		take_attribute(&news, &lost, attribute);

	if (lost > listener->lost) {
		monitor_print_loss(monitor, lost - listener->lost, lost);
		listener->lost = lost;
	}
	if (news.command == PMC_CMD_SUBSCRIBE) {
		if (header->nlmsg_seq >= listener->awaited)
			listener->awaited = 0;
	} else if (news.command >= PMC_CMD_GRANTED &&
		   news.command <= PMC_CMD_EXIT) {
		monitor_print(monitor, &news);
		monitor->count--;
	}
}

/* Reads and handles one datagram.  Returns false if none was waiting. */
static bool receive(struct listener *listener)
{
	unsigned char *buffer = NULL;
	struct sockaddr_nl sender;
	int left = nl_recv(listener->socket, &sender, &buffer, NULL);
	struct nlmsghdr *header = (struct nlmsghdr *)buffer;

	if (!left || left == -NLE_AGAIN)
		return false;
	/* This is how libnl reports ENOBUFS, which means an overrun. */
	if (left == -NLE_NOMEM) {
		want_answer(listener);
		return true;
	}
	must_nl(left, "receive");
	/* Ignore messages that are not from the kernel, whose port is 0. */
	for (; !sender.nl_pid && nlmsg_ok(header, left);
	     header = nlmsg_next(header, &left))
		if (header->nlmsg_type == NLMSG_ERROR)
			take_error(header);
		else if (header->nlmsg_type == listener->family &&
			 genlmsg_valid_hdr(header, 0))
			take_message(listener, header);
	free(buffer);
	return true;
}

/*
 * Subscribes if an answer is wanted, and reads a batch of messages.  Returns
 * true if that emptied the queue.
 */
static bool exchange(struct listener *listener)
{
	if (listener->awaited)
		subscribe(listener);
	for (int i = 0; i < BATCH && listener->monitor->count; i++)
		if (!receive(listener))
			return true;
	return false;
}

/* Prints all that the module has sent or dropped up to now. */
static void catch_up(struct listener *listener)
{
	want_answer(listener);
	while (listener->awaited && listener->monitor->count)
		exchange(listener);
}

void monitor_listen(struct monitor *monitor)
{
	struct listener listener = { .monitor = monitor };
	struct pollfd readable = { .events = POLLIN };
	uint64_t end = deadline_after(monitor->timeout);

	listener_open(&listener);
	readable.fd = nl_socket_get_fd(listener.socket);
	catch_up(&listener);
	complain("listening");

	while (monitor->count && !stop_signal() && now_ns() < end) {
		uint64_t beat = deadline_after(HEARTBEAT);

		if (!exchange(&listener) || listener.awaited)
			continue;
		must_flush(stdout);
		poll_until(&readable, 1, beat < end ? beat : end);
		if (!readable.revents)
			want_answer(&listener);
	}
	catch_up(&listener);
	nl_socket_free(listener.socket);
}
