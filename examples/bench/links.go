package main

import (
	"bytes"
	"errors"
	"hash/crc32"
	"net"
	"time"

	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// A counter is a connection that says what a joining client says, and then only counts bytes.
type counter struct {
	sent   int
	script [][]byte
	hashed bool
	hash   uint32
	// client, if set, is the way to a real client, who does the talking.
	client transport.Conn
}

func (c *counter) Send(channel transport.Channel, payload []byte) error {
	c.sent += len(payload)
	if c.hashed {
		c.hash = crc32.Update(c.hash, crc32.IEEETable, payload)
	}
	if c.client != nil {
		return c.client.Send(channel, payload)
	}
	return nil
}

func (c *counter) Receive() (transport.Packet, bool, error) {
	if c.client != nil {
		return c.client.Receive()
	}
	if len(c.script) == 0 {
		return transport.Packet{}, false, nil
	}
	payload := c.script[0]
	c.script = c.script[1:]
	return transport.Packet{Payload: payload}, true, nil
}

func (*counter) Flush()                      {}
func (*counter) Queued() int                 { return 0 }
func (*counter) Close(*transport.CloseError) {}
func (*counter) RemoteAddr() net.Addr        { return &net.UnixAddr{Name: "counter"} }

type dialer func() transport.Conn

func (d dialer) Dial() (transport.Conn, error) { return d(), nil }

// A clientEnd is a real client's connection. Its clock goes by the ticks, however long they take.
type clientEnd struct {
	transport.Conn
	now *time.Time
	// released makes the client speak the released profile, by clearing the capabilities in its hello.
	released, greeted bool
}

func (c *clientEnd) Now() time.Time { return *c.now }

func (c *clientEnd) Send(channel transport.Channel, payload []byte) error {
	if c.released && !c.greeted {
		hello, err := wire.ParseHello(payload)
		if err != nil {
			return err
		}
		hello.Current = false
		payload, c.greeted = hello.Append(nil), true
	}
	return c.Conn.Send(channel, payload)
}

func (c *clientEnd) Receive() (transport.Packet, bool, error) {
	packet, ok, err := c.Conn.Receive()
	packet.Arrived = *c.now
	return packet, ok, err
}

// connect starts a real client on its way to server. wrap stands between the two.
func connect(server *netserver.Server, schema *message.Schema, end *clientEnd, wrap func(transport.Conn) transport.Conn) (*netclient.Client, error) {
	client, err := netclient.New(schema, netclient.Config{})
	if err != nil {
		return nil, err
	}
	var serverEnd transport.Conn
	serverEnd, end.Conn = memory.Pipe()
	server.AcceptConn(wrap(serverEnd))
	return client, client.Connect(dialer(func() transport.Conn { return end }))
}

type recorder struct {
	transport.Conn
	script [][]byte
}

func (r *recorder) Receive() (transport.Packet, bool, error) {
	packet, ok, err := r.Conn.Receive()
	if ok && packet.Channel == transport.Reliable {
		r.script = append(r.script, bytes.Clone(packet.Payload))
	}
	return packet, ok, err
}

// recordJoin returns what a real client says to join a server, for counters to repeat.
func recordJoin(schema *message.Schema) ([][]byte, error) {
	server, err := netserver.New(schema, netserver.Config{})
	if err != nil {
		return nil, err
	}
	defer server.Close()
	var r recorder
	client, err := connect(server, schema, &clientEnd{now: new(time.Now())}, func(c transport.Conn) transport.Conn { r.Conn = c; return &r })
	if err != nil {
		return nil, err
	}
	err = errors.Join(server.Tick(nil), client.Tick(), server.Tick(nil))
	return r.script, err
}
