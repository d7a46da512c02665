package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
)

// The exit statuses, as a shell has them.
const (
	exitCannotRun = 126
	exitNotFound  = 127
	exitSignalled = 128 // The signal's number is added.
)

// runCommand passes signals on until the command ends, and returns its exit status.
// The proxy serves all the while, since a controller that stops gives up its Lease.
func runCommand(args, env []string, signals <-chan os.Signal) (int, error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = env
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		status := exitCannotRun
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			status = exitNotFound
		}
		return status, fmt.Errorf("cannot start the command: %w", err)
	}

	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case s := <-signals:
			// Many controllers take a second Ctrl-C as an order to skip their clean-up.
			if !isFromKeyboard(s) {
				_ = cmd.Process.Signal(s) // This fails only if the command has just ended.
			}
		case err := <-done:
			if cmd.ProcessState == nil {
				return exitTrouble, fmt.Errorf("cannot wait for the command: %w", err)
			}
			if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return exitSignalled + int(status.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}
