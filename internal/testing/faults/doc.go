// Package faults holds only tests: of a server and its clients against broken links, broken
// peers and every limit, on each transport. It also has the fuzz targets that need a live
// server or client.
package faults
