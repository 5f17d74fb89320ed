#!/bin/bash
# Runs one program of a host: `service.sh HOME NAME journal|file COMMAND...`. Its output always goes to HOME/log/NAME.log.
home=$1 name=$2 output=$3
shift 3

start() { echo $BASHPID >"$home/pid/$name"; exec "$@" 2>&1; }

# systemd would keep the stream open while journald restarts. Here it is opened again.
forward() {
  until (echo $BASHPID >"$home/pid/$name.forwarder"; exec systemd-cat --identifier "$name"); do sleep 0.2; done
}

if [ "$output" = journal ]; then
  start "$@" | tee -a "$home/log/$name.log" | forward
else
  (start "$@") >>"$home/log/$name.log"
fi
