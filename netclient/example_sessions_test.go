package netclient_test

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/ws"
)

func sign(key, nonce []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(nonce)
	return mac.Sum(nil)
}

func ExampleClient_HandleChallenge() {
	key := []byte("known to both sides")
	config := netserver.Config{
		Authenticate: func(_ context.Context, login netserver.Login) (any, error) {
			nonce := []byte(rand.Text())
			answer, err := login.Ask(nonce)
			if err == nil && !hmac.Equal(answer, sign(key, nonce)) {
				err = netserver.Refuse(401, "wrong key")
			}
			return string(login.Credentials), err
		},
	}
	srv, cl := start(config, netclient.Config{Credentials: []byte("archer")})
	cl.HandleChallenge(func(nonce []byte, answer func([]byte)) { answer(sign(key, nonce)) })
	srv.OnConnect(func(c *netserver.Conn) {
		fmt.Println("welcome,", c.Session())
		srv.Close()
	})
	_ = play(srv, cl)
	// Output: welcome, archer
}

func ExampleClient_OnInterrupt() {
	schema := gameSchema()
	srv, err := netserver.New(schema, netserver.Config{ResumeWindow: time.Minute})
	check(err)
	srv.OnInterrupt(func(c *netserver.Conn, cause error) { fmt.Println("pausing player", c.ID(), "after:", cause) })
	srv.OnResume(func(c *netserver.Conn) { fmt.Println("player", c.ID(), "is back") })

	cl, err := netclient.New(schema, netclient.Config{})
	check(err)
	cl.OnInterrupt(func(error) { fmt.Println("reconnecting...") })
	cl.OnResume(func() { fmt.Println("reconnected") })
	check(cl.ConnectWithFallback(kcp.Dialer("localhost:7777"), ws.Dialer("localhost:7778")))
}

func Example_takingOver() {
	schema := gameSchema()
	srv, err := netserver.New(schema, netserver.Config{
		Authenticate: func(_ context.Context, login netserver.Login) (any, error) { return string(login.Credentials), nil },
	})
	check(err)
	players := map[string]*Player{}
	srv.OnJoin(func(c *netserver.Conn) error {
		name := c.Session().(string)
		if players[name] == nil {
			players[name] = &Player{}
		}
		return srv.TakeOverPlayer(c, players[name])
	})
	srv.OnDisconnect(func(c *netserver.Conn, _ error) {
		if c.Player() != nil { // it has none if it was taken over
			delete(players, c.Session().(string))
		}
	})

	login := func() *netclient.Client {
		cl, err := netclient.New(schema, netclient.Config{Credentials: []byte("archer")})
		check(err)
		check(cl.Connect(srv.Host()))
		return cl
	}
	first, second := login(), (*netclient.Client)(nil)
	first.OnDisconnect(func(reason error) {
		fmt.Println(errors.Is(reason, transport.ErrTakenOver), second.LocalPlayer() == players["archer"])
		srv.Close()
	})
	check(srv.Run(context.Background(), func(time.Duration) {
		if second != nil {
			check(second.Tick())
		} else if first.LocalPlayer() != nil {
			second = login()
		}
		_ = first.Tick()
	}))
	// Output: true true
}
