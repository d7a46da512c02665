package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/statusquo/statusquo/internal/diagnose/recording"
)

type format int

const (
	// formatUnknown is a file that is empty, or ends in its first object, as an
	// audit log may just after it has been rotated.
	formatUnknown format = iota
	formatAuditLog
	formatRecording
)

// An input is one file of -f.
type input struct {
	io.Reader
	name   string
	format format
}

// open opens a file, or standard input for "-".
func open(name string, stdin io.Reader) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(stdin), nil
	}
	return os.Open(name)
}

const gzipMagic = "\x1f\x8b"

// identify sets the format by the kind of the first object. Afterwards in reads
// plain UTF-8, from the start.
func (in *input) identify() error {
	buffered := bufio.NewReader(in.Reader)
	in.Reader = buffered
	// A failure to read shows again below.
	if start, _ := buffered.Peek(len(gzipMagic)); string(start) == gzipMagic {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		in.Reader = unzipped
	}
	text := recording.Text(in.Reader)

	var start bytes.Buffer
	in.Reader = io.MultiReader(&start, text)
	source := io.TeeReader(io.LimitReader(text, recording.MaxObjectSize), &start)
	isAuditLog, err := startsWithAuditEvent(source)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	if err != nil {
		// An audit log whose first line is damaged, as tail -c leaves it, must not be read as YAML.
		again := bufio.NewReader(io.MultiReader(strings.NewReader(start.String()), source))
		_, _ = again.ReadBytes('\n')
		isAuditLog, _ = startsWithAuditEvent(again)
	}
	if in.format = formatRecording; isAuditLog {
		in.format = formatAuditLog
	}
	return nil
}

func startsWithAuditEvent(r io.Reader) (bool, error) {
	var first metav1.TypeMeta
	err := json.NewDecoder(r).Decode(&first)
	return first.Kind == "Event" && strings.HasPrefix(first.APIVersion, "audit.k8s.io/"), err
}
