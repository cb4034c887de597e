# SPDX-License-Identifier: GPL-2.0
#
# Example rules for pmcdev export. The first group says when not to trust the
# numbers. The limits of the second depend on the workload: set your own.
groups:
  - name: pmcdev-health
    rules:
      - alert: PmcdevNotCounting
        expr: rate(pmcdev_lease_counted_seconds_total[15m]) < 0.5 * pmcdev_lease_duty_ratio
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} counts its {{ $labels.target }} for under half of the time that it should"
          description: The counters were refused or revoked. 'pmcdev info' shows who has them.
      - alert: PmcdevDisturbed
        expr: increase(pmcdev_lease_disturbances_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Something else writes to the counters of {{ $labels.instance }}"
          description: Counts were dropped. Look for a tool that uses /dev/cpu/*/msr.
      - alert: PmcdevTasksMissed
        expr: increase(pmcdev_lease_lost_tasks_total[15m]) > 0 or increase(pmcdev_lease_incomplete_total[15m]) > 0
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.instance }} missed some tasks"
          description: Its cgroups' and processes' counts are too low.
  - name: pmcdev-performance
    rules:
      - record: instance:pmcdev_cpu_instructions:rate5m
        expr: sum without (cpu, socket) (rate(pmcdev_cpu_instructions_total[5m]))
      - record: instance:pmcdev_instructions_per_cycle:ratio_rate5m
        expr: >
          instance:pmcdev_cpu_instructions:rate5m
          / (sum without (cpu, socket) (rate(pmcdev_cpu_cycles_total[5m])) > 0)
      - alert: PmcdevIpcFell
        expr: >
          instance:pmcdev_instructions_per_cycle:ratio_rate5m
          < 0.6 * avg_over_time(instance:pmcdev_instructions_per_cycle:ratio_rate5m[1d])
          and instance:pmcdev_cpu_instructions:rate5m > 1e9
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.instance }} does much less in a cycle than it did over the last day"
          description: Its cache and TLB misses and its memory traffic may show why.
      - alert: PmcdevMemoryBusy
        expr: rate(pmcdev_socket_memory_traffic_bytes_total[5m]) > 150e9
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "Socket {{ $labels.socket }} of {{ $labels.instance }} moves {{ $value | humanize }}B/s"
          description: Near its channels' limit, every access to memory waits longer.
