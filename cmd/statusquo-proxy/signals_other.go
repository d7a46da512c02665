//go:build !unix

package main

import "os"

var forwardedSignals = []os.Signal{os.Interrupt}

// isFromKeyboard is always true: Windows sends Ctrl-C to every process of a console.
func isFromKeyboard(os.Signal) bool { return true }
