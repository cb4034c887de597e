// SPDX-License-Identifier: GPL-2.0
/*
 * Serves the page of metrics over HTTP, with libmicrohttpd. No socket blocks, so no
 * client can hold up another.
 */
#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <microhttpd.h>

#include "export.h"

#define MAX_CLIENTS 64
#define IDLE_SECONDS 30
#define MAX_REQUEST_BYTES (32 << 10)

static struct MHD_Daemon *server;
/* The clients' sockets, the oldest first. */
static int clients[MAX_CLIENTS];
static size_t nr_clients;

static void forget_client(size_t index)
{
	memmove(clients + index, clients + index + 1,
		(--nr_clients - index) * sizeof(*clients));
}

/*
 * When all places are taken the oldest client is shut out, since stalled ones could
 * otherwise keep them.
 */
static void track_client(void *unused __attribute__((unused)),
			 struct MHD_Connection *connection,
			 void **context __attribute__((unused)),
			 enum MHD_ConnectionNotificationCode change)
{
	int fd = MHD_get_connection_info(connection,
					 MHD_CONNECTION_INFO_CONNECTION_FD)
			 ->connect_fd;

	if (change == MHD_CONNECTION_NOTIFY_CLOSED) {
		for (size_t i = 0; i < nr_clients; i++)
			if (clients[i] == fd)
				forget_client(i);
		return;
	}
	if (nr_clients == MAX_CLIENTS) {
		shutdown(clients[0], SHUT_RDWR);
		forget_client(0);
	}
	clients[nr_clients++] = fd;
}

/* Frees @text. */
static enum MHD_Result reply(struct MHD_Connection *connection,
			     unsigned int status, char *text, size_t size)
{
	struct MHD_Response *response = MHD_create_response_from_buffer(
		size, text, MHD_RESPMEM_MUST_FREE);
	enum MHD_Result result;

	if (!response) {
		free(text);
		return MHD_NO;
	}
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
				"text/plain; version=0.0.4; charset=utf-8");
	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result reply_with_hint(struct MHD_Connection *connection,
				       unsigned int status)
{
	char *text = must_format("This is pmcdev export. GET /metrics.\n");

	return reply(connection, status, text, strlen(text));
}

/* We answer at the first call for a request, so its body is never read. */
static enum MHD_Result answer(void *exporter, struct MHD_Connection *connection,
			      const char *url, const char *method,
			      const char *version __attribute__((unused)),
			      const char *body __attribute__((unused)),
			      size_t *body_size __attribute__((unused)),
			      void **context __attribute__((unused)))
{
	size_t size;
	char *page;

	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return reply_with_hint(connection, MHD_HTTP_METHOD_NOT_ALLOWED);
	if (strcmp(url, "/metrics") != 0)
		return reply_with_hint(connection, strcmp(url, "/") ?
							   MHD_HTTP_NOT_FOUND :
							   MHD_HTTP_OK);
	page = metrics_render(exporter, &size);
	return reply(connection, MHD_HTTP_OK, page, size);
}

/* Parses "9847", ":9847", "localhost:9847", "192.0.2.1:9847" or "[::1]:9847". */
static struct addrinfo *resolve(const char *address)
{
	const struct addrinfo hints = {
		.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
		.ai_socktype = SOCK_STREAM,
	};
	const char *colon = strrchr(address, ':');
	const char *port = colon ? colon + 1 : address;
	int length = colon ? (int)(colon - address) : 0;
	bool bracketed = length > 2 && *address == '[' && colon[-1] == ']';
	char *host = must_format("%.*s", length - 2 * bracketed,
				 address + bracketed);
	const char *node = host;
	struct addrinfo *found;

	if (!colon || !strcmp(host, "localhost"))
		node = "127.0.0.1";
	else if (!*host)
		node = access("/proc/sys/net/ipv6", F_OK) ? "0.0.0.0" : "::";
	if (!*port || port[strspn(port, "0123456789")] ||
	    strtoul(port, NULL, 10) > UINT16_MAX ||
	    (!bracketed && strchr(host, ':')) ||
	    getaddrinfo(node, port, &hints, &found))
		die("bad --listen '%s'; give a port up to 65535, or a numeric address and one, as in 127.0.0.1:9847 or [::1]:9847",
		    address);
	free(host);
	return found;
}

static int listen_on(const char *address)
{
	struct addrinfo *where = resolve(address);
	int fd = socket(where->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	const int yes = 1, no = 0;

	if (fd >= 0) {
		setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
		if (where->ai_family == AF_INET6)
			setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &no,
				   sizeof(no));
	}
	if (fd < 0 || bind(fd, where->ai_addr, where->ai_addrlen) ||
	    listen(fd, SOMAXCONN))
		die("cannot listen on %s: %s; choose another address or port with --listen",
		    address, strerror(errno));
	freeaddrinfo(where);
	return fd;
}

void http_announce(void)
{
	int fd = MHD_get_daemon_info(server, MHD_DAEMON_INFO_LISTEN_FD)
			 ->listen_fd;
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);

	if (!getsockname(fd, (struct sockaddr *)&address, &size))
		getnameinfo((struct sockaddr *)&address, size, host,
			    sizeof(host), port, sizeof(port),
			    NI_NUMERICHOST | NI_NUMERICSERV);
	if (strchr(host, ':'))
		complain("serving http://[%s]:%s/metrics", host, port);
	else
		complain("serving http://%s:%s/metrics", host, port);
}

int http_start(const char *address, struct exporter *exporter)
{
	/* The limit leaves room for the clients that are being shut out. */
	struct MHD_OptionItem settings[] = {
		{ MHD_OPTION_LISTEN_SOCKET, listen_on(address), NULL },
		{ MHD_OPTION_CONNECTION_LIMIT, 2L * MAX_CLIENTS, NULL },
		{ MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL },
		{ MHD_OPTION_CONNECTION_MEMORY_LIMIT, MAX_REQUEST_BYTES, NULL },
		{ MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)track_client, NULL },
		{ MHD_OPTION_END, 0, NULL },
	};

	server = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, answer,
				  exporter, MHD_OPTION_ARRAY, settings,
				  MHD_OPTION_END);
	if (!server)
		die("libmicrohttpd does not start: %s; write a file with -o instead",
		    strerror(errno));
	return MHD_get_daemon_info(server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

static unsigned int connections(void)
{
	return MHD_get_daemon_info(server, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)
		->num_connections;
}

uint64_t http_serve(void)
{
	MHD_UNSIGNED_LONG_LONG ms;
	size_t before;

	/*
	 * At its limit the library stops listening, and starts again only in a run
	 * after one has closed.
	 */
	do {
		before = connections();
		MHD_run(server);
	} while (connections() < before);
	if (MHD_get_timeout(server, &ms) == MHD_NO)
		return NEVER;
	return now_ns() + ms * NS_PER_MS;
}

void http_stop(void)
{
	MHD_stop_daemon(server);
}
