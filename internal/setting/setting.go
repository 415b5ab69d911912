// Package setting completes and checks the numbers in a user's Config.
package setting

import (
	"cmp"
	"fmt"
	"time"
)

// Fill replaces a zero setting by its default, and checks its range. The error starts with name.
func Fill[T int | float64 | time.Duration](name string, setting *T, fallback, least, most T) error {
	if *setting = cmp.Or(*setting, fallback); *setting >= least && *setting <= most {
		return nil
	}
	return fmt.Errorf("%s is %v, and must be from %v to %v", name, *setting, least, most)
}
