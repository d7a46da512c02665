// Package learning plays sequences of messages through every kind of status writer, on a real API server.
package learning
