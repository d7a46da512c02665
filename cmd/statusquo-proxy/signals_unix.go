//go:build unix

package main

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

var forwardedSignals = []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2}

// isFromKeyboard reports whether a terminal has sent s. It sends Ctrl-C to the whole
// process group in the foreground, so the command has got it too.
func isFromKeyboard(s os.Signal) bool {
	if s != unix.SIGINT && s != unix.SIGQUIT {
		return false
	}
	own, err := unix.Getpgid(0)
	if err != nil {
		return false
	}
	return slices.ContainsFunc([]int{unix.Stdin, unix.Stdout, unix.Stderr}, func(fd int) bool {
		foreground, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
		return err == nil && foreground == own
	})
}
