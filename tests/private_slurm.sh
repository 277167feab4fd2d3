#!/bin/sh
# Runs a command beside a single-node Slurm. Call it as root, inside new network, mount, UTS and PID namespaces:
# then the daemons see only loopback, write only to private folders, and end with the command.
set -eu
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname localhost
for folder in /etc/slurm /etc/munge /run; do mount -t tmpfs -o mode=755 tmpfs "$folder"; done
mkdir /run/munge /run/slurm /run/slurm/state /run/slurm/spool

head -c 128 /dev/urandom > /etc/munge/munge.key
chmod 400 /etc/munge/munge.key
munged --force --log-file /run/munge/log --seed-file /run/munge/seed

cat > /etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
SlurmctldLogFile=/run/slurm/controller.log
SlurmdLogFile=/run/slurm/node.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000
PartitionName=main Nodes=localhost Default=YES State=UP
CONF
slurmctld
slurmd
timeout 60 sh -c 'until [ "$(sinfo --noheader --format %t)" = idle ]; do sleep 0.5; done'

"$@"
scontrol --oneliner show jobs
