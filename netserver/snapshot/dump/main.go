// Dump prints a snapshot file as JSON. It needs nothing of the game that saved it.
//
//	go run github.com/kagami/kagami/netserver/snapshot/dump world.save
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/kagami/kagami/netserver/snapshot"
)

func main() {
	flag.Usage = func() { fmt.Fprintln(os.Stderr, "usage: dump FILE\n\nPrints a snapshot as JSON.") }
	if flag.Parse(); flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	snap, err := snapshot.ReadFile(flag.Arg(0))
	if err == nil {
		err = snap.WriteJSON(os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
