// Package clientgo tests package clientgo on an API server, with a dynamic client and its informers.
package clientgo
