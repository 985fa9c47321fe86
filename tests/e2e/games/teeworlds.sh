#!/bin/bash
# Teeworlds 0.7 deathmatch. Its server has no bots, so the other players are real
# clients in the game's own stress mode (random input), joined directly.
# Debian 12 packages: teeworlds teeworlds-server libegl1 libgl1-mesa-dri (12 MB)
#   teeworlds.sh server PORT                 env: MAP (dm1), BOTS (3), PER_IP (4, the game's default)
#   teeworlds.sh client HOST PORT SECONDS    env: GAME_LOG (file to keep the log in)
# The client passes if it joined once, stayed, and the demo it recorded from the
# snapshots it received spans all but the last two seconds.
set -u
case "${1:-}:$#" in server:2 | client:4) ;; *) echo "usage: $0 server PORT | client HOST PORT SECONDS" >&2; exit 2 ;; esac
tmp=$(mktemp -d); pids=
trap '[ -n "$pids" ] && kill $pids 2>/dev/null; wait; rm -rf "$tmp"' EXIT
trap 'exit 143' TERM INT
export SDL_VIDEODRIVER=offscreen SDL_AUDIODRIVER=dummy LIBGL_ALWAYS_SOFTWARE=1 LP_NUM_THREADS=0

run() { # NAME PROGRAM ARGS...: a private home, with the master list pointed at loopback
    local home=$tmp/$1; shift
    mkdir -p "$home/teeworlds"; cd "$home" || exit
    for i in 1 2 3 4; do echo "127.0.0.$i 127.0.0.$i:8283"; done >teeworlds/masters.cfg
    HOME=$home XDG_DATA_HOME=$home XDG_CACHE_HOME=$home exec stdbuf -oL "$@" </dev/null
}
player() { # NAME HOST:PORT ARGS...
    run "$1" /usr/games/teeworlds "player_name $1" "cl_version_server 127.0.0.1" "cl_show_welcome 0" \
        "snd_enable 0" "gfx_fullscreen 0" "gfx_screen_width 160" "gfx_screen_height 120" \
        "gfx_limitfps 1" "gfx_maxfps 30" "cl_cpu_throttle 10" \
        "dbg_stress 1000000" "dbg_stress_server $2" "${@:3}"
}

if [ "$1" = server ]; then
    run server /usr/games/teeworlds-server "sv_register 0" "bindaddr 127.0.0.1" "sv_port $2" \
        "sv_map ${MAP:-dm1}" "sv_scorelimit 0" "sv_max_clients 16" "sv_player_slots 16" \
        "sv_max_clients_per_ip ${PER_IP:-4}" & server=$! pids=$!
    for ((n = 1; n <= ${BOTS:-3}; n++)); do # own address each: they don't use up the per-IP limit
        player "bot$n" "127.0.0.1:$2" "bindaddr 127.0.1.$n" >/dev/null 2>&1 & pids="$pids $!"
    done
    wait $server; exit
fi

log=${GAME_LOG:-$tmp/log}; secs=$4; : >"$log"
player probe "$2:$3" "cl_auto_demo_record 1" >>"$log" 2>&1 & pids=$!
for ((i = 0; i < 125; i++)); do # recording starts when the first snapshots have arrived
    grep -aq 'demo_recorder\]: Recording' "$log" && break
    kill -0 $pids 2>/dev/null || break
    sleep 0.2
done
if ! grep -aq 'demo_recorder\]: Recording' "$log"; then
    echo "FAIL teeworlds end=no-join $(grep -a 'offline error' "$log" | tail -1 | sed 's/.*offline //')"; exit 1
fi
sleep "$secs" & wait $!
joins=$(grep -ac 'demo_recorder\]: Recording' "$log"); drops=$(grep -ac 'Stopped recording' "$log")
kill $pids; wait $pids; pids=
demo=$(find "$tmp/probe/teeworlds/demos/auto" -name "*.demo" | sort | head -1)
world=$(($(od -An -tu4 --endian=big -j152 -N4 "$demo"))) # demo header: seconds from first to last snapshot
result=FAIL; ((joins == 1 && drops == 0 && world >= 1 && world >= secs - 2)) && result=OK
echo "$result teeworlds world_seconds=$world joins=$joins drops=$drops"
[ $result = OK ]
