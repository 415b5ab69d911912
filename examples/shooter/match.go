package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"sync"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/linksim"
)

const (
	soldiers  = 4
	frameTime = time.Second / 60
	loopback  = "127.0.0.1:0"
)

// A match is one run of the server and its bots.
type match struct {
	link     linksim.Config
	duration time.Duration
	open     func(network, address string) (net.PacketConn, error)
}

func (m match) play() (report, error) {
	link, linkErr := linksim.New(m.link)
	schema, err := newSchema()
	if err := errors.Join(linkErr, err); err != nil {
		return report{}, err
	}
	srv, err := newBattle(schema)
	if err != nil {
		return report{}, err
	}
	defer srv.Close()
	bots := make([]*bot, soldiers+1)
	for i := range bots {
		if bots[i], err = newBot(schema, uint64(i), Enlist{Pilot: i == soldiers}); err != nil {
			return report{}, err
		}
	}
	listener, err := kcp.Config{ListenPacket: m.open}.Listen(loopback)
	if err != nil {
		return report{}, err
	}
	srv.Accept(listener)
	dialer := kcp.Config{ListenPacket: func(network, _ string) (net.PacketConn, error) {
		socket, err := m.open(network, loopback)
		if err != nil {
			return nil, err
		}
		return link.PacketConn(socket), nil
	}}.Dialer(listener.Addr().String())

	var playing sync.WaitGroup
	uploads, errs := make([]float64, len(bots)), make([]error, len(bots))
	for i, b := range bots {
		playing.Go(func() { uploads[i], errs[i] = m.drive(b, dialer) })
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() { playing.Wait(); stop() }()
	err = srv.Run(ctx, func(dt time.Duration) {
		if err := srv.update(dt); err != nil {
			log.Print(err)
		}
	})
	if lost := cmp.Or(errs...); lost != nil {
		return report{}, fmt.Errorf("a bot cannot play on this link: %w", lost)
	}
	return newReport(srv, bots, uploads[:soldiers]), err
}

// drive runs a bot's loop, and returns the bytes a second that it sent while it played.
func (m match) drive(b *bot, dialer transport.Dialer) (upload float64, err error) {
	counter := &counter{dialer: dialer}
	if err := b.Connect(counter); err != nil {
		return 0, err
	}
	defer b.Close()
	frames := time.NewTicker(frameTime)
	defer frames.Stop()
	for ; err == nil && b.LocalPlayer() == nil; <-frames.C {
		err = b.frame()
	}
	playFor := func(d time.Duration) {
		for end := time.Now().Add(d); err == nil && time.Now().Before(end); <-frames.C {
			err = b.frame()
		}
	}
	start, sent := time.Now(), counter.sent
	playFor(m.duration)
	upload = float64(counter.sent-sent) / time.Since(start).Seconds()
	b.ceaseFire = true
	playFor(time.Second + 4*(m.link.Latency+m.link.Jitter)) // until everyone's last shots are judged
	return upload, err
}

// A counter is a dialler, and then its connection, that counts the bytes of payload sent.
type counter struct {
	transport.Conn
	dialer transport.Dialer
	sent   int
}

func (c *counter) Dial() (_ transport.Conn, err error) {
	c.Conn, err = c.dialer.Dial()
	return c, err
}

func (c *counter) Send(channel transport.Channel, payload []byte) error {
	c.sent += len(payload)
	return c.Conn.Send(channel, payload)
}
