package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/render"
)

// showProgress keeps one line of ASCII up to date on w, if that is a terminal.
// The function that it returns wipes the line.
func showProgress(w io.Writer, line func() string) (stop func()) {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return func() {}
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		ticker := time.NewTicker(250 * time.Millisecond)
		defer ticker.Stop()
		// Blanks wipe on every terminal; escape sequences do not.
		for drawn := 0; ; {
			select {
			case <-done:
				if drawn > 0 {
					fmt.Fprintf(w, "\r%*s\r", drawn+len("^C"), "")
				}
				return
			case <-ticker.C:
				text := line()
				if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 3 {
					text = text[:min(len(text), width-3)]
				}
				drawn = max(drawn, len(text))
				fmt.Fprintf(w, "\r%-*s", drawn, text)
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

func tally(tracker *diagnose.Tracker) string {
	changes, objects := tracker.Changes()
	return fmt.Sprintf("%s to %s. Ctrl-C reports.", render.Count(changes, "change"), render.Count(objects, "object"))
}
