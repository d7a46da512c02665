// Package faults tests, through the public API, the ways in which skipping or deferring a
// write could harm a controller. Each scenario runs on a real API server, once for each way to
// use the library and once unwrapped. The unwrapped run shows what a controller may expect.
package faults
