package realerrors

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestExecWithTemporaryFiles(t *testing.T) {
	// inTempDir works as a controller does that shells out: a new directory for each try, and the output in the error.
	inTempDir := func(run func(dir string) *exec.Cmd) func() error {
		return func() error {
			dir, err := os.MkdirTemp("", "render-")
			if err != nil {
				t.Fatal(err)
			}
			defer os.RemoveAll(dir) //nolint:errcheck // The command's error is the one that matters.
			cmd := run(dir)
			out, err := cmd.CombinedOutput()
			if err == nil {
				return nil
			}
			return fmt.Errorf("%s: %w: %s", cmd, err, out)
		}
	}

	t.Run("MissingInput", func(t *testing.T) {
		cat := func(name string) func() error {
			return inTempDir(func(dir string) *exec.Cmd { return exec.Command("cat", filepath.Join(dir, name)) })
		}
		err := checkNoisy(t, cat("values-1.yaml"), cat("values-2.yaml"))
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
			t.Errorf("the exit code is out of reach in %#v", err)
		}
	})
	t.Run("Script", func(t *testing.T) {
		script := func(code int) func() error {
			return inTempDir(func(dir string) *exec.Cmd {
				f, err := os.CreateTemp(dir, "hook-*.sh")
				if err != nil {
					t.Fatal(err)
				}
				fmt.Fprintf(f, "echo \"$0: pid $$ gave up\"; exit %d\n", code)
				if err := f.Close(); err != nil {
					t.Fatal(err)
				}
				return exec.Command("sh", f.Name())
			})
		}
		_ = checkNoisy(t, script(3), script(4))
	})
}
