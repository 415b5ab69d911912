//go:build race

package linkbench

func init() { raced = true }
