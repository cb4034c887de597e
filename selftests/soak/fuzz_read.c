// SPDX-License-Identifier: GPL-2.0
/* Reading counts, which never go back; and waiting on a lease. */
#include <poll.h>

#include "fuzz.h"

#define KNOWN_STATUS                                                       \
	(PMC_STATUS_INCOMPLETE | PMC_STATUS_REVOKED | PMC_STATUS_PARTIAL | \
	 PMC_STATUS_ENDED | PMC_STATUS_EXITED | PMC_STATUS_THROTTLED)

/* More than any count can be, and less than a lost wrap of a wide counter. */
#define ABSURD (1ULL << 39)

struct reading {
	struct pmc_read_request req;
	unsigned int nr_events;
	/* The most that any thread had read before this began. */
	uint64_t time, counts[PMC_MAX_EVENTS];
};

static size_t record_size(const struct reading *r)
{
	return r->req.row_size +
	       r->nr_events * (r->req.value_size + r->req.spread_size);
}

static const struct pmc_row *row_at(const struct reading *r, unsigned int n)
{
	return (void *)(uintptr_t)r->req.buffer + n * record_size(r);
}

static const struct pmc_value *value_at(const struct reading *r, unsigned int n,
					unsigned int event)
{
	return (void *)row_at(r, n) + r->req.row_size +
	       event * r->req.value_size;
}

static void judge_record(const struct reading *r, unsigned int n)
{
	const struct pmc_row *row = row_at(r, n);

	CHECK(!(row->status & ~KNOWN_STATUS), "a row has status %#x",
	      row->status);
	CHECK(!row->id == (!n && r->req.scope != PMC_READ_THREAD),
	      "record %u has id %llu", n, row->id);
	CHECK(row->cpu >= -1 && row->cpu < (int)soak.nr_cpus,
	      "a row is on CPU %d", row->cpu);
	for (unsigned int i = 0; i < r->nr_events; i++) {
		const struct pmc_value *value = value_at(r, n, i);

		CHECK(value->count < ABSURD &&
			      value->time_running <= row->time_enabled,
		      "an event counted %llu in %llu of %llu ns", value->count,
		      value->time_running, row->time_enabled);
	}
	if (row->status & PMC_STATUS_EXITED)
		tally(EXITED_ROWS);
}

static void judge_total(struct file *file, const struct reading *r)
{
	uint64_t time = row_at(r, 0)->time_enabled;

	CHECK(time >= r->time, "time fell from %" PRIu64 " to %" PRIu64,
	      r->time, time);
	pthread_mutex_lock(&file->lock);
	if (time > file->time)
		file->time = time;
	for (unsigned int i = 0; i < r->nr_events; i++) {
		uint64_t count = value_at(r, 0, i)->count, sum = 0;

		for (unsigned int n = 1; n < r->req.out_nr_records; n++)
			sum += value_at(r, n, i)->count;
		CHECK(count >= r->counts[i] && count >= sum,
		      "a total of %" PRIu64 " after %" PRIu64
		      ", with rows of %" PRIu64 " (target %u, flags %#x)",
		      count, r->counts[i], sum, file->info.target,
		      file->info.flags);
		if (count > file->counts[i])
			file->counts[i] = count;
	}
	pthread_mutex_unlock(&file->lock);
	if (value_at(r, 0, 0)->count > r->counts[0] && r->counts[0])
		tally(READS_ADVANCED);
}

static void prepare(struct file *file, struct reading *r, bool granted)
{
	size_t size;

	r->nr_events = granted ? file->info.nr_events : 1;
	r->req = (struct pmc_read_request){
		.scope = below(PMC_READ_ROWS + 1),
		.row_size = some_size(sizeof(struct pmc_row)),
		.value_size = some_size(sizeof(struct pmc_value)),
		.spread_size =
			one_in(3) ? some_size(sizeof(struct pmc_spread)) : 0,
	};
	size = record_size(r);
	if (r->req.scope == PMC_READ_ROWS)
		size *= one_in(4) ? 1 + below(6) : ROOM / size;
	size -= one_in(15) ? 8 : 0;
	r->req.buffer = (uintptr_t)room(FOR_ARRAY, size);
	r->req.buffer_size = size;

	pthread_mutex_lock(&file->lock);
	r->time = file->time;
	memcpy(r->counts, file->counts, r->nr_events * sizeof(r->counts[0]));
	pthread_mutex_unlock(&file->lock);
}

static void read_spoiled(struct file *file, struct pmc_read_request *req)
{
	uint32_t *const words[] = {
		&req->scope,	   &req->row_size,    &req->value_size,
		&req->buffer_size, &req->spread_size, &req->reserved,
	};
	bool astray = one_in(3);
	int result;

	if (astray)
		req->buffer = bad_address();
	else
		*PICK(words) = odd_word();
	tally(SPOILED);
	result = submit(file->fd, PMC_IOC_READ, req, sizeof(*req));
	if (result != BOUNCED)
		EXPECT("a spoiled read", result, ENOENT, ENOSPC, EFAULT, EINVAL,
		       E2BIG, IF(req->scope > PMC_READ_ROWS, EOPNOTSUPP),
		       IF(!astray && !req->reserved &&
				  req->scope <= PMC_READ_ROWS,
			  0));
}

void fuzz_read(struct file *file)
{
	bool granted = file->granted, ended = file->ended;
	struct reading r;
	int result;

	prepare(file, &r, granted);
	if (one_in(8)) {
		read_spoiled(file, &r.req);
		return;
	}
	result = submit(file->fd, PMC_IOC_READ, &r.req, sizeof(r.req));
	if (result == BOUNCED)
		return;
	EXPECT("read", result, 0,
	       IF(!granted || r.req.scope == PMC_READ_THREAD, ENOENT),
	       IF(!granted || r.req.out_nr_records * record_size(&r) >
				      r.req.buffer_size,
		  ENOSPC));
	if (result || !granted)
		return;

	CHECK(r.req.out_nr_records && r.req.out_nr_records * record_size(&r) <=
					      r.req.buffer_size,
	      "%u records were written", r.req.out_nr_records);
	for (unsigned int n = 0; n < r.req.out_nr_records; n++)
		judge_record(&r, n);
	if (r.req.scope != PMC_READ_THREAD) {
		CHECK(!ended || (row_at(&r, 0)->status & PMC_STATUS_ENDED),
		      "an ended lease has status %#x", row_at(&r, 0)->status);
		judge_total(file, &r);
	}
	tally(READS);
}

/* A read that waits is ended by the signals that every thread gets. */
void fuzz_wait(struct file *file)
{
	struct pollfd wait = { .fd = file->fd, .events = POLLIN | POLLPRI };
	bool granted = file->granted, ended = file->ended, astray = one_in(10);
	size_t size = one_in(10) ? below(8) : 8 + 8 * below(2);
	uint64_t *passed = astray ? (void *)(uintptr_t)bad_address() :
				    room(FOR_ARRAY, size);
	ssize_t got;

	if (poll(&wait, 1, one_in(8)) >= 0)
		CHECK((!granted || !(wait.revents & POLLERR)) &&
			      (!ended || (wait.revents & POLLHUP)),
		      "poll gives %#x", wait.revents);

	fcntl(file->fd, F_SETFL, one_in(10) ? 0 : O_NONBLOCK);
	got = read(file->fd, passed, size);
	if (got < 0) {
		EXPECT("read()", -errno, EINVAL, IF(!granted, ENOENT),
		       IF(!ended, EAGAIN), IF(!ended, EINTR),
		       IF(astray, EFAULT));
	} else if (got) {
		CHECK(got == 8 && size >= 8 && !astray && *passed,
		      "read() gives %zd bytes", got);
		tally(THRESHOLDS);
	}
}
