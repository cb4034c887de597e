// SPDX-License-Identifier: MIT
/*
 * Keeping the totals where "pmcdev stat --regions" can read them.  share.h
 * describes each call, and support/totals.h the layout.
 *
 * The memory is a memfd.  Unlike a file on disk, that cannot fill up, be cut short
 * or be written back, any of which would stall or kill the program in a region.  We
 * keep no descriptor of it, since the program might close that.  Instead its first
 * unused page stays mapped, and mremap() grows that mapping when a block is needed.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "handle/handle.h"
#include "handle/layout.h"
#include "region/objects.h"
#include "region/setup.h"
#include "region/share.h"
#include "report/output.h"

#define PAGE_BYTES ((size_t)READER_PAGE)
/* The memfd is sparse, so only the pages that are written take memory. */
#define MEMFD_BYTES (64ULL << 30)
#define NR_BLOCK_SIZES 9
/* If the command takes longer than this to answer a mark, it is told of no more. */
#define MARK_TIMEOUT_MS 10000

_Static_assert(PAGE_BYTES << (NR_BLOCK_SIZES - 1) == SHARED_BLOCK_MAX,
	       "each size is twice the one before");

/*
 * Under the regions lock.  @head does not change while any thread has a store, so
 * it is also read without.  A forked child inherits none of the mappings.
 */
static struct {
	struct shared_head *head;
	struct collector_address
		collector; /* constant while there is a @head */
	char *unused; /* the mapping of the page at offset @end */
	/* How much of the memfd is in use, and its size. */
	uint64_t end, size;
	/* Lists of free blocks, by size. */
	struct shared_block *free[NR_BLOCK_SIZES];
} share;

struct shared_head *pmci_share_head(void)
{
	return share.head;
}

void pmci_share_forget(void)
{
	memset(&share, 0, sizeof(share));
}

/* Maps the head and the page after it, and returns the descriptor or -1. */
static int create_memory(size_t head_size)
{
	int fd = memfd_create("pmcdev-regions",
			      MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct rlimit limit = { MEMFD_BYTES, MEMFD_BYTES };
	char *memory = MAP_FAILED;

	/* Stay within the limit on file size, or ftruncate() would raise SIGXFSZ. */
	getrlimit(RLIMIT_FSIZE, &limit);
	share.size = MIN(limit.rlim_cur, MEMFD_BYTES);
	if (fd >= 0 && share.size > head_size + 2 * SHARED_BLOCK_MAX &&
	    !ftruncate(fd, (off_t)share.size) &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		memory = mmap(NULL, head_size + PAGE_BYTES,
			      PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED) {
		if (fd >= 0)
			close(fd);
		return -1;
	}
	madvise(memory, head_size + PAGE_BYTES, MADV_DONTFORK);
	share.head = (struct shared_head *)memory;
	share.unused = memory + head_size;
	share.head->blocks = share.head->end = share.end = head_size;
	return fd;
}

/*
 * Returns a socket that is connected to the command, or -1, and never waits.  It
 * checks who listens, since another user could take the socket's name once the
 * command has gone.
 */
static int connect_to(const struct collector_address *collector)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK,
			0);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = strlen(collector->name);
	struct ucred peer;
	socklen_t size = sizeof(peer);

	memcpy(address.sun_path + 1, collector->name, length);
	if (fd < 0 ||
	    (!connect(fd, (struct sockaddr *)&address,
		      offsetof(struct sockaddr_un, sun_path) + 1 + length) &&
	     !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
	     peer.uid == collector->uid))
		return fd;
	close(fd);
	return -1;
}

static bool send_descriptors(int socket, struct collector_address *collector,
			     int memfd)
{
	const pmc_t *pmc = pmci_regions.pmc;
	/*
	 * Send the lease only if it is bound to this process.  Otherwise it would
	 * outlive us, until the command closed its copy.
	 */
	int fds[2] = { memfd,
		       pmc && pmc->is_bound ? pmci_descriptor(pmc) : -1 };
	size_t size = fds[1] < 0 ? sizeof(fds[0]) : sizeof(fds);
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fds))] = { 0 };
	struct iovec token = { collector->token, COLLECTOR_TOKEN_SIZE };
	struct msghdr message = { .msg_iov = &token,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = CMSG_SPACE(size) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	header->cmsg_len = CMSG_LEN(size);
	memcpy(CMSG_DATA(header), fds, size);
	return sendmsg(socket, &message, MSG_NOSIGNAL) > 0;
}

/* Returns whether the command has heard.  Under the regions lock. */
static bool send_mark(enum mark mark, enum kind kind, const char *name,
		      size_t length)
{
	struct mark_message head = { .mark = mark, .kind = kind };
	struct iovec parts[] = { { &head, sizeof(head) },
				 { (char *)name, length } };
	const struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
	struct pollfd answer = { connect_to(&share.collector), POLLIN, 0 };
	int ret = -1;

	if (answer.fd < 0)
		return false;
	memcpy(head.token, share.collector.token, sizeof(head.token));
	if (sendmsg(answer.fd, &message, MSG_NOSIGNAL) > 0)
		ret = (int)TEMP_FAILURE_RETRY(
			poll(&answer, 1, MARK_TIMEOUT_MS));
	close(answer.fd);
	return ret > 0;
}

bool pmci_share_announces(void)
{
	return share.head && share.collector.marks == '1';
}

void pmci_share_announce(enum mark mark, enum kind kind,
			 const struct region *region)
{
	int saved_errno;
	uintptr_t outer;

	if (!pmci_share_announces())
		return;
	saved_errno = errno;
	outer = pmci_regions_enter();
	if (share.head->announces)
		share.head->announces = send_mark(mark, kind, region->name,
						  region->length);
	pmci_regions_leave(outer);
	errno = saved_errno;
}

void pmci_share_start(const char *preface)
{
	size_t length = strlen(preface);
	int socket, memfd;

	if (!pmci_collector(&share.collector) ||
	    (socket = connect_to(&share.collector)) < 0)
		return;
	memfd = create_memory(
		roundup(sizeof(*share.head) + length + 1, PAGE_BYTES));
	if (memfd >= 0) {
		share.head->exit_status = -1;
		share.head->scheme = pmci_regions.scheme;
		share.head->counted = pmci_regions.counted;
		memcpy(share.head->preface, preface, length);
		if (!send_descriptors(socket, &share.collector, memfd))
			pmci_share_stop();
		else if (share.collector.marks == '1')
			share.head->announces = send_mark(MARK_BEGIN,
							  KIND_REGION, "", 0);
		close(memfd);
	}
	close(socket);
}

static struct shared_block **free_list(size_t size)
{
	return &share.free[__builtin_ctzl(size / PAGE_BYTES)];
}

/* Returns a block of @size bytes with no records, or NULL.  Under the regions lock. */
static struct shared_block *take_block(size_t size)
{
	struct shared_block *block = *free_list(size);

	if (block) {
		*free_list(size) = block->next;
		memset(block + 1, 0, size - sizeof(*block));
		return block;
	}
	if (share.size - share.end < size + PAGE_BYTES)
		return NULL;
	block = mremap(share.unused, PAGE_BYTES, size + PAGE_BYTES,
		       MREMAP_MAYMOVE);
	if (block == MAP_FAILED)
		return NULL;
	share.unused = (char *)block + size;
	share.end += size;
	block->size = size;
	__atomic_store_n(&share.head->end, share.end, __ATOMIC_RELEASE);
	return block;
}

static struct shared_block *add_block(struct store *store, size_t needed)
{
	struct shared_block *block = store->shared_blocks;
	size_t size = block ? MIN(2 * block->size, SHARED_BLOCK_MAX) :
			      PAGE_BYTES;
	int saved_errno = errno;
	uintptr_t outer;

	while (size < sizeof(*block) + needed)
		size *= 2;
	outer = pmci_regions_enter();
	block = take_block(size);
	pmci_regions_leave(outer);
	errno = saved_errno;
	if (!block)
		return NULL;
	block->thread = store->number;
	block->tid = store->tid;
	block->next = store->shared_blocks;
	__atomic_store_n(&block->used, sizeof(*block), __ATOMIC_RELEASE);
	return store->shared_blocks = block;
}

struct totals *pmci_share_totals(struct store *store, enum kind kind,
				 const struct region *region)
{
	size_t totals_size = pmcs_totals_size(pmci_regions.scheme.width);
	struct shared_block *block = store->shared_blocks;
	const char *name = region->name, *file = "";
	struct function function = { 0 };
	char nameless[FUNCTION_NAME_SIZE], *text;
	struct shared_record *record;
	size_t length, size;

	if (kind == KIND_FUNCTION) {
		memcpy(&function, region->name, sizeof(function));
		name = pmci_function_name(&function, nameless);
		file = pmci_function_file(&function);
	}
	length = strnlen(name, SHARED_BLOCK_MAX / 2);
	size = roundup(
		sizeof(*record) + totals_size + length + strlen(file) + 2, 8);
	if (!block || block->size - block->used < size)
		block = add_block(store, size);
	if (!block)
		return NULL;

	record = (struct shared_record *)((char *)block + block->used);
	*record = (struct shared_record){ size, pmci_kind_in(store, kind),
					  function.address };
	text = (char *)(record + 1) + totals_size;
	memcpy(text, name, length);
	memcpy(text + length + 1, file, strlen(file) + 1);
	__atomic_store_n(&block->used, block->used + size, __ATOMIC_RELEASE);
	return (struct totals *)(record + 1);
}

void pmci_share_release(struct store *store)
{
	struct shared_block *block;

	while ((block = store->shared_blocks)) {
		store->shared_blocks = block->next;
		block->used = 0;
		block->next = *free_list(block->size);
		*free_list(block->size) = block;
	}
}

static void unmap_blocks(struct shared_block *block)
{
	for (struct shared_block *next; block; block = next) {
		next = block->next;
		munmap(block, block->size);
	}
}

void pmci_share_unmap(struct store *store)
{
	unmap_blocks(store->shared_blocks);
}

void pmci_share_stop(void)
{
	if (!share.head)
		return;
	for (int i = 0; i < NR_BLOCK_SIZES; i++)
		unmap_blocks(share.free[i]);
	munmap(share.unused, PAGE_BYTES);
	munmap(share.head, share.head->blocks);
	pmci_share_forget();
}
