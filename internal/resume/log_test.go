package resume_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kagami/kagami/internal/resume"
	"github.com/kagami/kagami/internal/testing/seeded"
)

func TestALogKeepsJustWhatIsNotAcknowledged(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var log resume.Log
		var last, dropped uint64
		model := map[uint64]string{}
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				last += rapid.Uint64Range(1, 3).Draw(t, "step")
				model[last] = rapid.String().Draw(t, "payload")
				log.Append(last, []byte(model[last]))
			},
			"acknowledge": func(t *rapid.T) {
				through := rapid.Uint64Range(0, last+1).Draw(t, "through")
				log.Acknowledge(through)
				for number := range model {
					if number <= through {
						dropped = max(dropped, number)
						delete(model, number)
					}
				}
			},
			"": func(t *rapid.T) {
				split := rapid.Uint64Range(0, last).Draw(t, "split")
				got, size := map[uint64]string{}, log.SizeThrough(split)
				for number, payload := range log.After(split) {
					got[number], size = string(payload), size+resume.SizeOf(payload)
				}
				want := maps.Clone(model)
				maps.DeleteFunc(want, func(number uint64, _ string) bool { return number <= split })
				require.Equal(t, want, got)
				require.Equal(t, log.Size(), size)
				require.Equal(t, dropped, log.Acknowledged())
			},
		})
	})
}
