// Package hour counts what a Crossplane resource costs in an hour, on a virtual clock and a real
// API server. It is a package of its own because the library keeps times for the whole process,
// so that no test on the real clock can share one with it.
package hour
