// SPDX-License-Identifier: GPL-2.0
/*
 * The generic netlink family, which tells subscribers of grants, releases,
 * disturbances and exits.  lease/announce.c calls pmc_send_all() for each.
 *
 * Messages are unicast, since a multicast group could neither keep one user's
 * counts from another, nor translate ids, nor count what each listener lost.
 * They are queued straight on the subscriber's socket and not sent by port id,
 * because another socket can take that id before we hear that the first has
 * closed.  Sending never waits for a listener.
 */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <net/genetlink.h>
#include <net/sock.h>

#include "base/holder.h"
#include "base/memory.h"
#include "count/context.h"
#include "iface/netlink.h"
#include "lease/announce.h"
#include "lease/lease.h"
#include "lease/record.h"
#include "task/task.h"

#define PMC_TOPICS	(PMC_TOPIC_LEASES | PMC_TOPIC_EXITS)

/* A socket that has subscribed, and who its owner was when it first did. */
struct pmc_listener {
	struct list_head node;
	struct sock *sk;		/* referenced, as are @cred and @pid_ns */
	u32 portid;			/* only for the header of messages */
	u32 topics;			/* PMC_TOPIC_* */
	bool privileged;		/* it hears of every lease */
	const struct cred *cred;
	struct pid_namespace *pid_ns;
	u64 lost;			/* messages that could not be delivered */
};

/* Guards the list and its entries.  It nests inside all our other mutexes. */
static DEFINE_MUTEX(pmc_listeners_mutex);
static LIST_HEAD(pmc_listeners);

static struct genl_family pmc_family;

/*
 * An unprivileged listener hears only of leases whose holder has its user,
 * group and user namespace, and is open to inspection by that user.
 */
static bool pmc_listener_hears(const struct pmc_listener *listener,
			       const struct pmc_lease *lease, u32 topic)
{
	if (!(listener->topics & topic))
		return false;
	return listener->privileged ||
	       (!lease->holder.secret && listener->cred->user_ns == lease->holder.cred->user_ns &&
		uid_eq(listener->cred->euid, lease->holder.cred->euid) &&
		gid_eq(listener->cred->egid, lease->holder.cred->egid));
}

/*
 * Adds an exited task's row, with ids in the listener's namespace and not the
 * holder's.
 */
static int pmc_put_exit(struct sk_buff *skb, const struct pmc_listener *listener,
			const struct pmc_context *ctx)
{
	const struct pmc_lease *lease = pmc_context_lease(ctx);
	struct pmc_record *rec = kzalloc(pmc_record_size(lease), GFP_KERNEL);
	unsigned int i;
	int err;

	if (!rec)
		return -ENOMEM;
	pmc_context_export(ctx, rec, false);
	pmc_task_identify(ctx->task, listener->pid_ns, &rec->row);

	err = nla_put(skb, PMC_ATTR_ROW, sizeof(rec->row), &rec->row);
	for (i = 0; i < lease->meter.nr_events && !err; i++)
		err = nla_put_string(skb, PMC_ATTR_NAME, lease->meter.events[i].name) ?:
		      nla_put_u32(skb, PMC_ATTR_FLAGS, lease->meter.events[i].flags) ?:
		      nla_put(skb, PMC_ATTR_VALUE, sizeof(rec->values[i]),
			      &rec->values[i]);
	kfree(rec);
	return err;
}

static size_t pmc_message_size(const struct pmc_context *ctx)
{
	size_t size = nla_total_size_64bit(sizeof(u64)) +
		      nla_total_size(sizeof(struct pmc_lease_info));
	unsigned int i;

	if (!ctx)
		return size;
	size += nla_total_size(sizeof(struct pmc_row));
	for (i = 0; i < ctx->meter->nr_events; i++)
		size += nla_total_size(strlen(ctx->meter->events[i].name) + 1) +
			nla_total_size(sizeof(u32)) +
			nla_total_size(sizeof(struct pmc_value));
	return size;
}

/* Sends one message.  It describes @lease and has the row of @ctx, unless NULL. */
static int pmc_listener_send(const struct pmc_listener *listener, u8 cmd, u32 seq,
			     const struct pmc_lease *lease,
			     const struct pmc_context *ctx)
{
	struct sk_buff *skb = genlmsg_new(pmc_message_size(ctx), GFP_KERNEL);
	struct pmc_lease_info info;
	void *header;
	int err;

	if (!skb)
		return -ENOMEM;
	header = genlmsg_put(skb, listener->portid, seq, &pmc_family, 0, cmd);
	err = header ? nla_put_u64_64bit(skb, PMC_ATTR_LOST, listener->lost,
					 PMC_ATTR_PAD) : -EMSGSIZE;
	if (!err && lease) {
		pmc_lease_describe(lease, listener->pid_ns, listener->cred->user_ns,
				   &info);
		err = nla_put(skb, PMC_ATTR_LEASE, sizeof(info), &info);
	}
	if (!err && ctx)
		err = pmc_put_exit(skb, listener, ctx);
	if (!err) {
		genlmsg_end(skb, header);
		err = sock_queue_rcv_skb(listener->sk, skb) ? -ENOBUFS : 0;
	}
	if (err) {
		nlmsg_free(skb);
		/*
		 * Report the loss in the way that netlink itself reports an
		 * overrun.
		 */
		WRITE_ONCE(listener->sk->sk_err, ENOBUFS);
		sk_error_report(listener->sk);
	}
	return err;
}

/* The callback for lease/announce.c: see pmc_announce_fn. */
static void pmc_send_all(u8 cmd, const struct pmc_lease *lease, const struct pmc_context *ctx)
{
	u32 topic = cmd == PMC_CMD_EXIT ? PMC_TOPIC_EXITS : PMC_TOPIC_LEASES;
	struct pmc_listener *listener;

	if (list_empty(&pmc_listeners))
		return;
	mutex_lock(&pmc_listeners_mutex);
	list_for_each_entry(listener, &pmc_listeners, node)
		if (pmc_listener_hears(listener, lease, topic) &&
		    pmc_listener_send(listener, cmd, 0, lease, ctx))
			listener->lost++;
	mutex_unlock(&pmc_listeners_mutex);
}

static struct pmc_listener *pmc_listener_find(const struct sock *sk)
{
	struct pmc_listener *listener;

	list_for_each_entry(listener, &pmc_listeners, node)
		if (listener->sk == sk)
			return listener;
	return NULL;
}

static struct pmc_listener *pmc_listener_create(struct sk_buff *skb,
						struct genl_info *info)
{
	bool privileged = pmc_privileged() && (netlink_capable(skb, CAP_PERFMON) ||
					       netlink_capable(skb, CAP_SYS_ADMIN));
	struct pmc_listener *listener;
	unsigned int nr = 0;

	list_for_each_entry(listener, &pmc_listeners, node)
		nr += !listener->privileged &&
		      uid_eq(listener->cred->uid, current_uid());
	if (!privileged && nr >= PMC_MAX_USER_LISTENERS)
		return ERR_PTR(-EDQUOT);

	listener = pmc_alloc(sizeof(*listener), PMC_GFP_LOCKED);
	if (!listener)
		return ERR_PTR(-ENOMEM);
	listener->sk = NETLINK_CB(skb).sk;
	sock_hold(listener->sk);
	listener->portid = info->snd_portid;
	listener->privileged = privileged;
	listener->cred = get_current_cred();
	listener->pid_ns = get_pid_ns(task_active_pid_ns(current));
	list_add_tail(&listener->node, &pmc_listeners);
	return listener;
}

static void pmc_listener_destroy(struct pmc_listener *listener)
{
	list_del(&listener->node);
	sock_put(listener->sk);
	put_pid_ns(listener->pid_ns);
	put_cred(listener->cred);
	kfree(listener);
}

/* Serves PMC_CMD_SUBSCRIBE.  Without any topic, it replies and then unsubscribes. */
static int pmc_subscribe(struct sk_buff *skb, struct genl_info *info)
{
	struct pmc_listener *listener;
	u32 topics;
	int err;

	if (!info->attrs[PMC_ATTR_TOPICS])
		return -EINVAL;
	topics = nla_get_u32(info->attrs[PMC_ATTR_TOPICS]);
	if (topics & ~PMC_TOPICS)
		return -EOPNOTSUPP;

	mutex_lock(&pmc_listeners_mutex);
	listener = pmc_listener_find(NETLINK_CB(skb).sk) ?: pmc_listener_create(skb, info);
	err = PTR_ERR_OR_ZERO(listener);
	if (!err) {
		listener->topics = topics;
		err = pmc_listener_send(listener, PMC_CMD_SUBSCRIBE, info->snd_seq,
					NULL, NULL);
		if (!topics)
			pmc_listener_destroy(listener);
	}
	mutex_unlock(&pmc_listeners_mutex);
	return err;
}

/*
 * The notification does not point to the socket, so drop every listener whose
 * socket is dead.
 */
static int pmc_socket_closed(struct notifier_block *nb, unsigned long event,
			     void *data)
{
	const struct netlink_notify *notify = data;
	struct pmc_listener *listener, *next;

	if (event != NETLINK_URELEASE || notify->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;

	mutex_lock(&pmc_listeners_mutex);
	list_for_each_entry_safe(listener, next, &pmc_listeners, node)
		if (sock_flag(listener->sk, SOCK_DEAD))
			pmc_listener_destroy(listener);
	mutex_unlock(&pmc_listeners_mutex);
	return NOTIFY_DONE;
}

static struct notifier_block pmc_socket_notifier = {
	.notifier_call = pmc_socket_closed,
};

static const struct nla_policy pmc_policy[PMC_ATTR_TOPICS + 1] = {
	[PMC_ATTR_TOPICS] = { .type = NLA_U32 },
};

static const struct genl_small_ops pmc_ops[] = {
	{ .cmd = PMC_CMD_SUBSCRIBE, .doit = pmc_subscribe },
};

static struct genl_family pmc_family __ro_after_init = {
	.name = PMC_GENL_NAME,
	.version = PMC_GENL_VERSION,
	.maxattr = PMC_ATTR_TOPICS,
	.policy = pmc_policy,
	.netnsok = true,
	.parallel_ops = true,
	.module = THIS_MODULE,
	.small_ops = pmc_ops,
	.n_small_ops = ARRAY_SIZE(pmc_ops),
};

int __init pmc_netlink_init(void)
{
	int err;

	pmc_announce_init(pmc_send_all);
	netlink_register_notifier(&pmc_socket_notifier);
	err = genl_register_family(&pmc_family);
	if (err)
		netlink_unregister_notifier(&pmc_socket_notifier);
	return err;
}

void pmc_netlink_exit(void)
{
	struct pmc_listener *listener, *next;

	genl_unregister_family(&pmc_family);
	netlink_unregister_notifier(&pmc_socket_notifier);
	list_for_each_entry_safe(listener, next, &pmc_listeners, node)
		pmc_listener_destroy(listener);
}
