// Package docs holds the manual. Its tests keep the code and the links in these
// pages and in the README true.
package docs
