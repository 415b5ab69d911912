package netclient_test

import (
	"fmt"
	"time"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
)

// A racing game wants a fresh picture, and its cars are easy to predict.
func ExampleInterpolation() {
	config := netclient.Config{Interpolation: netclient.Interpolation{
		Smoothness:    0.5,
		MaxDelay:      200 * time.Millisecond,
		Extrapolation: 150 * time.Millisecond,
	}}
	_, err := netclient.New(message.NewSchema(), config)
	fmt.Println(err)

	config.Interpolation.MinDelay = time.Second
	_, err = netclient.New(message.NewSchema(), config)
	fmt.Println(err)
	// Output:
	// <nil>
	// kagami: Config.Interpolation.MaxDelay is 200ms, below MinDelay 1s
}
