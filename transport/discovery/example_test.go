package discovery_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kagami/kagami/transport/discovery"
	"github.com/kagami/kagami/transport/kcp"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func ExampleAnnounce() {
	listener, err := kcp.Listen(":7777")
	check(err)
	defer listener.Close()

	game := discovery.Game{Name: "Friday night", Version: "1.2", MaxPlayers: 8, Address: listener.Addr().String()}
	announcer, err := discovery.Announce("skirmish", game)
	check(err)
	defer announcer.Close()

	game.Players++ // whenever somebody joins
	check(announcer.Update(game))
}

func ExampleFind() {
	games, err := discovery.Find(context.Background(), "skirmish")
	check(err)
	for _, game := range games {
		fmt.Println(game.Name, game.Version, game.Players, "at", game.Address)
	}
}
