// SPDX-License-Identifier: GPL-2.0
/*
 * Finds whether the kernel would accept the module's signature, as far as files
 * can tell, and if not, how to enrol its key for Secure Boot.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "diagnosis.h"

#define CERTIFICATE_PATH_SIZE 128
#define MIN_KEY_ID 8
#define MAX_KEY_ID 32

bool signatures_enforced(void)
{
	char text[64];

	pmcs_read_line("/sys/module/module/parameters/sig_enforce", text,
		       sizeof(text));
	if (*text == 'Y')
		return true;
	return pmcs_read_line("/sys/kernel/security/lockdown", text,
			      sizeof(text)) &&
	       !strstr(text, "[none]");
}

/*
 * Whether the file is certain to have no signature.  We cannot tell that of a
 * compressed module, so then this returns false.
 */
static bool surely_unsigned(const char *path)
{
	static const char mark[] = "~Module signature appended~\n";
	const ssize_t length = sizeof(mark) - 1;
	char tail[sizeof(mark)] = "";
	bool bare;
	int fd;

	if (strcmp(basename(path), "pmcdev.ko"))
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	bare = lseek(fd, -length, SEEK_END) >= 0 &&
	       read(fd, tail, length) == length && strcmp(tail, mark) != 0;
	close(fd);
	return bare;
}

static void read_certificate_setting(const char *config,
				     char path[CERTIFICATE_PATH_SIZE])
{
	char value[CERTIFICATE_PATH_SIZE];

	if (read_setting(config, "mok_certificate", value, sizeof(value)))
		memcpy(path, value, sizeof(value));
}

/* Finds the certificate of the key that DKMS signs modules with. */
static void find_certificate(char path[CERTIFICATE_PATH_SIZE])
{
	static const char ubuntu[] = "/var/lib/shim-signed/mok/MOK.der";
	glob_t configs = { 0 };

	snprintf(path, CERTIFICATE_PATH_SIZE, "%s",
		 access(ubuntu, F_OK) ? "/var/lib/dkms/mok.pub" : ubuntu);
	read_certificate_setting("/etc/dkms/framework.conf", path);
	if (!glob("/etc/dkms/framework.conf.d/*.conf", 0, NULL, &configs))
		for (size_t i = 0; i < configs.gl_pathc; i++)
			read_certificate_setting(configs.gl_pathv[i], path);
	globfree(&configs);
}

/*
 * Whether a @line of /proc/keys is the key of the certificate @der.  A key's
 * name is "SUBJECT: ID", and the bytes of that ID occur in its certificate.
 */
static bool names_certificate(const char *line, const void *der, size_t size)
{
	while ((line = strstr(line, ": "))) {
		unsigned char id[MAX_KEY_ID];
		size_t length;

		line += 2;
		length = strspn(line, "0123456789abcdef") / 2;
		if (length < MIN_KEY_ID || length > MAX_KEY_ID)
			continue;
		for (size_t i = 0; i < length; i++, line += 2)
			id[i] = strtoul((char[]){ line[0], line[1], 0 }, NULL,
					16);
		if (memmem(der, size, id, length))
			return true;
	}
	return false;
}

/* Whether the kernel is certain to lack this key.  Only root can see its keys. */
static bool surely_not_enrolled(const char *certificate)
{
	int fd = open(certificate, O_RDONLY | O_CLOEXEC);
	bool seen = false, enrolled = false;
	char der[4096], line[512];
	ssize_t size;
	FILE *keys;

	if (fd < 0)
		return false;
	size = read(fd, der, sizeof(der));
	close(fd);
	/*
	 * DER begins with 0x30.  We could not find the id in PEM, which is
	 * base64.
	 */
	keys = size > 0 && *der == 0x30 ? fopen("/proc/keys", "re") : NULL;
	if (!keys)
		return false;
	while (fgets(line, sizeof(line), keys)) {
		seen |= !!strstr(line, " .builtin_trusted_keys:");
		enrolled |= strstr(line, " asymmetri") &&
			    names_certificate(line, der, size);
	}
	fclose(keys);
	return seen && !enrolled;
}

/* Ends the sentence that begins with @start by telling how to enrol the key. */
static const struct diagnosis *explain_enrolling(const char *name,
						 const char *start,
						 const char *certificate)
{
	char first[ADVICE_SIZE] = "";

	if (access("/usr/bin/mokutil", F_OK))
		how_to_install(PACKAGE_MOKUTIL, first);
	return conclude(
		name,
		"%s%s%srun 'sudo mokutil --import %s', reboot, and choose 'Enroll MOK' (see Secure Boot in install.md)",
		start, first, *first ? ", then " : "", certificate);
}

const struct diagnosis *diagnose_unsigned(void)
{
	char certificate[CERTIFICATE_PATH_SIZE];

	find_certificate(certificate);
	return explain_enrolling(
		"module-unsigned",
		"the kernel rejects the pmcdev module, which has no signature (Secure Boot or lockdown demands one); have DKMS build and sign it again (remove pmcdev and install it anew), and unless its key is enrolled, ",
		certificate);
}

const struct diagnosis *diagnose_signature(const char *path)
{
	char certificate[CERTIFICATE_PATH_SIZE];

	if (surely_unsigned(path))
		return diagnose_unsigned();
	find_certificate(certificate);
	if (surely_not_enrolled(certificate))
		return explain_enrolling(
			"key-not-enrolled",
			"the kernel rejects the pmcdev module's signature, as its key is not enrolled (Secure Boot or lockdown demands that); ",
			certificate);
	return explain_enrolling(
		"signature-required",
		"the pmcdev module is not loaded, and this kernel rejects any without the signature of an enrolled key (Secure Boot or lockdown); if 'sudo modprobe pmcdev' is refused, enrol the key: ",
		certificate);
}
