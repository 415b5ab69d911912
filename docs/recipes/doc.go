// Package recipes holds the code of the manual's recipes. Each test file starts with what its
// page shows, and ends with tests of what the page says.
package recipes
