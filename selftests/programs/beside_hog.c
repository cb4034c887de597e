// SPDX-License-Identifier: GPL-2.0
/*
 * beside_hog PRIORITY: has the region "work" in each of three threads, while a
 * fourth occupies a CPU without limit.  Prints the longest wait, in seconds.
 */
#include <pmcdev.h>

#include "lib/hog.h"

static void *work(void *took)
{
	double began = seconds();

	pmc_region_begin("work");
	*(double *)took = seconds() - began;
	spin(100000);
	pmc_region_end("work");
	return NULL;
}

int main(int argc, char **argv)
{
	double took[3], longest = 0;
	pthread_t threads[3];
	struct hog *hog;

	MUST(argc == 2);
	throttle_hogs(false);
	hog = hog_start(HOG_THREAD, (int)strtol(argv[1], NULL, 10));
	for (size_t i = 0; i < LENGTH(threads); i++)
		MUST(!pthread_create(&threads[i], NULL, work, &took[i]));
	for (size_t i = 0; i < LENGTH(threads); i++) {
		MUST(!pthread_join(threads[i], NULL));
		longest = took[i] > longest ? took[i] : longest;
	}
	hog_stop(hog);
	throttle_hogs(true);
	printf("%f\n", longest);
	return 0;
}
