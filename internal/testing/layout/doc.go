// Package layout holds the test that keeps the packages' imports as docs/architecture.md draws them.
package layout
