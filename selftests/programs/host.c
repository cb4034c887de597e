// SPDX-License-Identifier: GPL-2.0
/* host SCENE [PLUG-IN...]: does what programs do, with no thought for the library. */
#include <dlfcn.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "lib/perf.h"
#include "scenes.h"

static char **plug_ins;
static pmc_control_t ctl;

static uint32_t count_leases(void)
{
	int fd = pmc_device_open(), count = pmc_device_list(fd, NULL, 0);

	CHECK(count >= 0 && !close(fd));
	return count;
}

/* The file takes the number that the library had, and has room for a page. */
static int close_all_and_open(void)
{
	int fd;

	closefrom(3);
	fd = open("db", O_RDWR | O_CREAT, 0600);
	CHECK(fd == 3 && !ftruncate(fd, 8192));
	return fd;
}

static void *work_and_look(void *unused)
{
	work("thread", 100000);
	CHECK(!strstr(read_text("/proc/self/maps"), "/db\n"));
	return unused;
}

static void closes(void)
{
	pid_t child;
	int fd;

	work("before", 100000);
	fd = close_all_and_open();
	work("after", 100000);
	in_thread(work_and_look, NULL);
	child = fork();
	if (!child)
		_exit(fcntl(fd, F_GETFD));
	CHECK(!reap(child));
}

static void closes_a_handle(void)
{
	pmc_t *pmc, *next;
	pmc_data_t data;
	uint32_t status;
	int fd;

	pmc_getargs(&ctl, NULL, NULL);
	pmc_control_set_flags(&ctl, PMC_CONTROL_IOCTL);
	pmc = pmc_open(&ctl);
	fd = close_all_and_open();
	CHECK(pmc_fd(pmc) == -EBADF && strstr(pmc_error(), "has closed"));
	CHECK(pmc_read(pmc, &data) == -EBADF && !pmc_close(pmc));
	CHECK(!fcntl(fd, F_GETFD) && !close(fd));

	/* Nor is another handle's descriptor its own, whatever their marks. */
	for (int i = 0; i < 4; i++) {
		pmc = pmc_open(&ctl);
		closefrom(3);
		for (int others = 0; others < i; others++)
			pmc_close(pmc_open(&ctl));
		next = pmc_open(&ctl);
		CHECK(pmc_fd(next) == 3 && !pmc_close(pmc));
		CHECK(!pmc_status(next, &status) && !status &&
		      !pmc_close(next));
	}
}

static void reopens_its_streams(void)
{
	close(STDIN_FILENO);
	work("work", 100000);
	CHECK(open("/dev/null", O_RDONLY) == STDIN_FILENO);
}

static void forks_without_handlers(void)
{
	int hold[2], tries = 3000;
	pid_t holder;
	char none;

	CHECK(!pipe(hold));
	holder = fork();
	if (!holder) {
		work("work", 2);
		close(hold[1]);
		_exit(_Fork() ? 0 : (int)read(hold[0], &none, 1));
	}
	CHECK(!reap(holder));
	while (count_leases() && --tries)
		usleep(10000);
	CHECK(tries);
}

static void allow_rdpmc(void)
{
	write_text(rdpmc_policy(), "1");
}

static __attribute__((noinline)) void empty(void)
{
	pmc_region_begin("empty");
	pmc_region_end("empty");
	/* No tail call, whose preparations would land inside. */
	__asm__ volatile("");
}

static void loses_rdpmc(void)
{
	pmc_counter_t counter;
	pmc_data_t t0, t1;
	pmc_t *pmc;

	pmc_getargs(&ctl, NULL, NULL);
	pmc = pmc_open(&ctl);
	pmc_counter_init(&counter, &ctl, 0);
	work("before", 1000000);
	CHECK(pmc_read_path(pmc) == PMC_PATH_RDPMC);
	memset(&t0, 0xff, sizeof(t0));
	pmc_read(pmc, &t0);
	pmc_region_begin("across");
	CHECK(write_text(rdpmc_policy(), "0"));
	spin(1000000);
	pmc_region_end("across");
	work("after", 1000000);
	empty();
	CHECK(!pmc_read(pmc, &t1) && !pmc_data_status(&t1));
	CHECK(!pmc_accumulate(&counter, &t0, &t1) &&
	      !pmc_counter_status(&counter));
	CHECK(pmc_count(&counter, 0) > 2000000 &&
	      pmc_read_path(pmc) == PMC_PATH_IOCTL);
	pmc_region_finish();
	allow_rdpmc();
}

static void *load(const char *path)
{
	void *plug_in = dlopen(path, RTLD_NOW);

	if (!plug_in)
		errx(1, "%s", dlerror());
	return plug_in;
}

static void *run_plug_in(void *path)
{
	void *plug_in = load(path);

	((void (*)(void))dlsym(plug_in, "run"))();
	dlclose(plug_in);
	CHECK(!dlopen(path, RTLD_NOW | RTLD_NOLOAD));
	return NULL;
}

static void loads(void)
{
	for (char **path = plug_ins; *path; path++)
		run_plug_in(*path);
}

static void loads_in_threads(void)
{
	long size = 0;

	for (int i = 0; i < 6; i++) {
		in_thread(run_plug_in, *plug_ins);
		CHECK(!count_leases());
		if (i == 2)
			size = strtol(read_text("/proc/self/statm"), NULL, 10);
	}
	/* The handle, which the plug-in might still be using, is all that stays. */
	CHECK(strtol(read_text("/proc/self/statm"), NULL, 10) - size < 64);
}

static sem_t in_constructor;

static void *work_when_loading(void *unused)
{
	sem_wait(&in_constructor);
	work("other", 2);
	return unused;
}

/* The plug-in's constructor calls this, and so the loader's lock is held. */
void while_loading(void);
void while_loading(void)
{
	sem_post(&in_constructor);
	usleep(300000);
	work("constructor", 2);
}

void while_unloading(void);
void while_unloading(void)
{
	work("destructor", 2);
}

static void fails(void)
{
	exit(3);
}

static void loads_apart(void)
{
	void *plug_in = dlmopen(LM_ID_NEWLM, *plug_ins, RTLD_NOW);

	CHECK(plug_in);
	((void (*)(void))dlsym(plug_in, "run"))();
}

static void begins_in_a_constructor(void)
{
	pthread_t thread;

	alarm(60);
	sem_init(&in_constructor, 0, 0);
	CHECK(!pthread_create(&thread, NULL, work_when_loading, NULL));
	load(*plug_ins);
	pthread_join(thread, NULL);
}

static void has_a_small_stack(void)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	CHECK(!pthread_attr_setstacksize(&small, 32768));
	CHECK(!pthread_create(&thread, &small, worker, (void *)100000));
	pthread_join(thread, NULL);
}

static void forbids_ioctl(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { LENGTH(steps), steps };

	work("before", 100000);
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
	work("after", 100000);
}

static void has_no_reader(void)
{
	int ends[2];

	work("work", 2);
	CHECK(!pipe(ends) && !close(ends[0]) &&
	      dup2(ends[1], STDOUT_FILENO) >= 0);
}

static void locks_the_output(void)
{
	struct flock whole = { .l_type = F_WRLCK };
	const char *path = getenv("PMC_OUTPUT");

	CHECK(path && !fcntl(open(path, O_WRONLY | O_CREAT, 0600), F_OFD_SETLK,
			     &whole));
	alarm(120);
	work("work", 2);
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		SCENE(closes),
		SCENE(closes_a_handle),
		SCENE(reopens_its_streams),
		SCENE(forks_without_handlers),
		SCENE(loses_rdpmc),
		SCENE(allow_rdpmc),
		SCENE(loads),
		SCENE(loads_in_threads),
		SCENE(begins_in_a_constructor),
		SCENE(fails),
		SCENE(loads_apart),
		SCENE(has_a_small_stack),
		SCENE(forbids_ioctl),
		SCENE(has_no_reader),
		SCENE(locks_the_output),
	};

	plug_ins = argv + 2;
	return play(scenes, LENGTH(scenes), argv[argc > 0]);
}
