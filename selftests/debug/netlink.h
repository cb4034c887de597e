/* SPDX-License-Identifier: GPL-2.0 */
/* Subscribing to the module's announcements, by bare system calls. */
#ifndef SELFTESTS_NETLINK_H
#define SELFTESTS_NETLINK_H

#include <linux/genetlink.h>
#include <linux/pmc.h>
#include <stddef.h>
#include <sys/socket.h>

#include "lib/common.h"

struct message {
	struct nlmsghdr header;
	struct genlmsghdr generic;
	struct nlattr attribute;
	char value[4];
	char more[1024];
};

static uint16_t netlink_family;

/* A request with one attribute of four bytes. */
static inline long netlink_send(int fd, uint16_t family, uint8_t command,
				uint16_t type, const void *value)
{
	struct message message = {
		{ offsetof(struct message, more), family, NLM_F_REQUEST, 0, 0 },
		{ command, 1, 0 },
		{ NLA_HDRLEN + sizeof(message.value), type },
		"",
		"",
	};

	MUST(fd >= 0);
	memcpy(message.value, value, sizeof(message.value));
	return send(fd, &message, message.header.nlmsg_len, 0);
}

static inline int netlink_open(void)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK, NETLINK_GENERIC);
	struct message reply;
	struct nlattr *at = &reply.attribute;

	MUST(netlink_send(fd, GENL_ID_CTRL, CTRL_CMD_GETFAMILY,
			  CTRL_ATTR_FAMILY_NAME, PMC_GENL_NAME) > 0);
	MUST(recv(fd, &reply, sizeof(reply), 0) > 0 &&
	     reply.header.nlmsg_type == GENL_ID_CTRL);
	while (at->nla_type != CTRL_ATTR_FAMILY_ID)
		at = (void *)at + NLA_ALIGN(at->nla_len);
	memcpy(&netlink_family, at + 1, sizeof(netlink_family));
	return fd;
}

static inline long netlink_subscribe(int fd)
{
	uint32_t topics = PMC_TOPIC_LEASES | PMC_TOPIC_EXITS;

	return netlink_send(fd, netlink_family, PMC_CMD_SUBSCRIBE,
			    PMC_ATTR_TOPICS, &topics);
}

/* The next message's command, or a negative errno. */
static inline long netlink_answer(int fd)
{
	struct message reply;

	if (recv(fd, &reply, sizeof(reply), 0) < 0)
		return -errno;
	if (reply.header.nlmsg_type == NLMSG_ERROR)
		return ((struct nlmsgerr *)NLMSG_DATA(&reply))->error;
	return reply.generic.cmd;
}

#endif /* SELFTESTS_NETLINK_H */
