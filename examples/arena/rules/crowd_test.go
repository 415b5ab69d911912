//go:build linux

package rules_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kagami/kagami/examples/arena/bot"
	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/examples/arena/rules"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport/linksim"
)

// BenchmarkCrowd plays 500 bots on a simulated link and clock, and splits a tick's CPU time
// between the match's update, the rest of the server, and the bots. An operation is one bot's frame.
func BenchmarkCrowd(b *testing.B) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var update, server, bots time.Duration
	timed := func(total *time.Duration, f func()) {
		start := threadTime(b)
		f()
		*total += threadTime(b) - start
	}

	world := servertest.New(b, game.Schema, rules.Config())
	match := rules.Start(world.Server)
	clients := make([]*servertest.Client, 500)
	for i := range clients {
		options := named(fmt.Sprint("Bot ", i))
		options.Link = &linksim.Config{}
		cl, err := world.JoinWith(options)
		require.NoError(b, err)
		if clients[i] = cl; i >= bot.Full {
			require.NoError(b, cl.Command(cl.LocalPlayer(), game.Headless{}))
		}
	}
	for _, cl := range clients {
		bot.Drive(cl.Client)
		cl.Paused = true
	}
	world.Update = func(dt time.Duration) { timed(&update, func() { match.Update(dt) }) }
	frame := func() {
		timed(&server, func() { world.Step(int(bot.Frame.Seconds()*float64(second) + 0.5)) })
		timed(&bots, func() {
			for _, cl := range clients {
				require.NoError(b, cl.Tick())
			}
		})
	}
	for range 5 * time.Second / bot.Frame { // until the teams have met
		frame()
	}

	update, server, bots = 0, 0, 0
	before := world.Stats()
	for b.Loop() {
		frame()
	}
	ticks := float64(world.Stats().Ticks - before.Ticks)
	b.ReportMetric(1000*update.Seconds()/ticks, "update-ms/tick")
	b.ReportMetric(1000*(server-update).Seconds()/ticks, "library-ms/tick")
	b.ReportMetric(1000*bots.Seconds()/ticks, "bots-ms/tick")
	b.ReportMetric(float64(world.Stats().BytesSent-before.BytesSent)/ticks/float64(len(clients)), "B/frame")
}

func threadTime(b *testing.B) time.Duration {
	var now unix.Timespec
	require.NoError(b, unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now))
	return time.Duration(now.Nano())
}
